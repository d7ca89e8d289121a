//! EREPORT and EGETKEY. The processor's secret is a constant, so these keys keep nothing.

use cmac::{Cmac, KeyInit, Mac};
use sgx_isa::{
    Attributes, ErrorCode, Keyname, Keypolicy, Keyrequest, Miscselect, Report, Secs, Targetinfo,
};

use super::is_chosen;

const KEY_ID: [u8; 32] = [3; 32];

fn cpu_version() -> [u8; 16] {
    [2 + u8::from(is_chosen("updated-processor")); 16]
}

fn mac(key: [u8; 16], parts: &[&[u8]]) -> [u8; 16] {
    let mut mac = Cmac::<aes::Aes128Enc>::new(&key.into());
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

fn derive(parts: &[&[u8]]) -> [u8; 16] {
    mac([is_chosen("other-processor").into(); 16], parts)
}

fn report_key(
    measurement: &[u8; 32],
    attributes: Attributes,
    misc: Miscselect,
    id: &[u8; 32],
) -> [u8; 16] {
    derive(&[
        b"report",
        measurement,
        attributes.as_ref(),
        &misc.bits().to_le_bytes(),
        id,
    ])
}

pub fn report(secs: &Secs, target: &Targetinfo, data: &[u8; 64]) -> Report {
    let mut report = Report {
        cpusvn: cpu_version(),
        miscselect: secs.miscselect,
        attributes: secs.attributes,
        mrenclave: secs.mrenclave,
        mrsigner: secs.mrsigner,
        isvprodid: secs.isvprodid,
        isvsvn: secs.isvsvn,
        reportdata: *data,
        keyid: KEY_ID,
        ..Report::default()
    };
    report.mrenclave[0] ^= u8::from(is_chosen("other-peer"));
    let key = report_key(
        &target.measurement,
        target.attributes,
        target.miscselect,
        &KEY_ID,
    );
    report.mac = mac(key, &[report.mac_data()]);
    report
}

pub fn key(secs: &Secs, request: &Keyrequest) -> Result<[u8; 16], ErrorCode> {
    if request.keyname == Keyname::Report as u16 {
        return Ok(report_key(
            &secs.mrenclave,
            secs.attributes,
            secs.miscselect,
            &request.keyid,
        ));
    }
    if request.keyname != Keyname::Seal as u16 {
        return Err(ErrorCode::InvalidKeyname);
    }
    if request.isvsvn > secs.isvsvn {
        return Err(ErrorCode::InvalidIsvsvn);
    }
    if request
        .cpusvn
        .iter()
        .zip(cpu_version())
        .any(|(&asked, own)| asked > own)
    {
        return Err(ErrorCode::InvalidCpusvn);
    }
    // INIT and DEBUG count whatever the mask says.
    let flags = secs.attributes.flags.bits() & (request.attributemask[0] | 0b11);
    let state = secs.attributes.xfrm & request.attributemask[1];
    let misc = secs.miscselect.bits() & request.miscmask;
    let bound = |policy, identity: [u8; 32]| {
        identity.map(|it| it * u8::from(request.keypolicy.contains(policy)))
    };
    Ok(derive(&[
        request.as_ref(),
        &flags.to_le_bytes(),
        &state.to_le_bytes(),
        &misc.to_le_bytes(),
        &secs.isvprodid.to_le_bytes(),
        &bound(Keypolicy::MRENCLAVE, secs.mrenclave),
        &bound(Keypolicy::MRSIGNER, secs.mrsigner),
    ]))
}
