//! A member takes only the grant that its owner has made for its run.

use cleave_cloud_wire::encode;
use cleave_cloud_wire::grant::Grant;
use cleave_flows::admission::{Applicant, seal};
use cleave_flows::signed::hash_of;
use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use p256::ecdsa::SigningKey;

#[test]
fn another_owners_grant_another_runs_and_a_damaged_one_are_refused() {
    let [owner, stranger] = [1, 2].map(|it| SigningKey::from_slice(&[it; 32]).unwrap());
    let [member, other_run] = [1, 2].map(|it| Applicant::new(&[it; 32]));
    let grant = Grant {
        member: 3,
        instance: 0,
        peers: Vec::new(),
        statement: "in the clear".into(),
    };
    let parcel = |to: &Applicant, key| seal(&grant, &to.key, key, &mut UnwrapErr(SysRng)).unwrap();
    let open = |parcel: &[u8]| member.open(parcel, &hash_of(owner.verifying_key()));
    let shows_text = |bytes: &[u8]| bytes.windows(12).any(|it| it == b"in the clear");

    let genuine = parcel(&member, &owner);
    assert_eq!(open(&genuine), Ok(encode(&grant)));
    assert!(shows_text(&encode(&grant)) && !shows_text(&genuine));
    assert!(open(&parcel(&member, &stranger)).is_err());
    assert!(open(&parcel(&other_run, &owner)).is_err());
    for place in (0..genuine.len()).step_by(11) {
        let mut damaged = genuine.clone();
        damaged[place] ^= 1;
        assert!(open(&damaged).is_err());
    }
    assert!(seal(&grant, &[0; 32], &owner, &mut UnwrapErr(SysRng)).is_none());
}
