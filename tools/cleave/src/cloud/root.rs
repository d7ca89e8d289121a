//! The trusted root. It attests every member, and only then makes keys for the pairs that may talk.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::decode;
use cleave_cloud_wire::grant::{Grant, Offer, Peer};
use cleave_cloud_wire::packet::Member;
use cleave_flows::admission;
use cleave_image::Identity;
use cleave_node::protocol::{Deployment, Seat};
use cleave_verify::{Enclave, Refusal, Verifier};
use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use rayon::prelude::*;

use super::Application;
use super::statement::{Entry, Statement};

/// A member whose evidence is that of its function, on a platform that the manifest trusts.
pub struct Attested {
    seat: Seat,
    enclave: Enclave,
    key: [u8; 32],
}

/// `identities` has the forms of each function, as it was built here.
pub fn attest(
    deployment: &Deployment,
    offers: &HashMap<Member, Vec<u8>>,
    identities: &[Vec<Identity>],
    verifier: &Verifier,
) -> Result<Vec<Attested>> {
    let attest = |seat: Seat| {
        let offer: Offer = offers
            .get(&seat.member)
            .and_then(|it| decode(it))
            .context("it has shown no evidence")?;
        let enclave = verifier.evidence(&offer.evidence)?;
        check_build(&enclave, &identities[seat.function])?;
        ensure!(
            enclave.data == admission::data_for(&offer.key),
            Refusal::OtherData
        );
        Ok(Attested {
            seat,
            enclave,
            key: offer.key,
        })
    };
    let explained = |seat: Seat| {
        let (function, node) = (
            &deployment.functions[seat.function].name,
            &deployment.nodes[seat.node],
        );
        attest(seat).with_context(|| {
            format!(
                "no function gets keys, since {function}/{} on node \"{node}\" is refused",
                seat.instance
            )
        })
    };
    Vec::from_iter(deployment.seats())
        .into_par_iter()
        .map(explained)
        .collect()
}

/// Whoever else signs the same code could read what it stores, so the signer counts too.
fn check_build(enclave: &Enclave, forms: &[Identity]) -> Result<()> {
    let built = forms
        .iter()
        .find(|it| it.measurement == enclave.measurement.0);
    let built = built.with_context(|| {
        format!(
            "its measurement is {}, which is not that of the function as it was built here",
            enclave.measurement
        )
    })?;
    let is_signed_alike = (built.signer, built.product, built.version, built.is_debug)
        == (
            Some(enclave.signer.0),
            enclave.product,
            enclave.version,
            enclave.is_debug,
        );
    ensure!(
        is_signed_alike,
        "it has been signed again since it was built here"
    );
    Ok(())
}

/// The sealed grant of each member, by node. The secret behind the keys is then forgotten.
pub fn grants(
    application: &Application,
    members: &[Attested],
    issued: &str,
) -> Result<Vec<(usize, Member, Vec<u8>)>> {
    let Application { manifest, owner } = application;
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    let by_function =
        Vec::from_iter(members.chunk_by(|one, next| one.seat.function == next.seat.function));
    let functions = || manifest.functions.iter().zip(&by_function);

    let mut groups = BTreeMap::<&str, Vec<Entry>>::new();
    for (function, instances) in functions() {
        let entries = groups.entry(&function.group).or_default();
        instances
            .iter()
            .for_each(|it| Entry::count(entries, function, &it.enclave));
    }
    let sign = |(group, members)| {
        Ok((
            group,
            Statement::new(application, group, issued, members).signed(owner)?,
        ))
    };
    let statements = groups
        .into_iter()
        .map(sign)
        .collect::<Result<BTreeMap<_, _>>>()?;

    let seal = |Attested { seat, key, .. }: &Attested| {
        let own = &manifest.functions[seat.function];
        let pair_key = |peer: &Attested| {
            let pair = [
                seat.member.min(peer.seat.member),
                seat.member.max(peer.seat.member),
            ];
            cleave_store::derive(&secret, &[b"Cleave pair", bytemuck::bytes_of(&pair)])
        };
        let peers = functions()
            .filter(|(it, _)| own.calls.contains(&it.name) || it.calls.contains(&own.name));
        let peers = peers.map(|(function, instances)| Peer {
            function: function.name.clone(),
            first: instances[0].seat.member,
            in_flight: function.limits.in_flight,
            keys: instances.iter().map(pair_key).collect(),
        });
        let grant = Grant {
            member: seat.member,
            instance: seat.instance.try_into()?,
            peers: peers.collect(),
            statement: own
                .http
                .as_ref()
                .map(|_| statements[&*own.group].clone())
                .unwrap_or_default(),
        };
        let sealed = admission::seal(&grant, key, &owner.key, &mut UnwrapErr(SysRng))
            .context("a member has offered an unusable key")?;
        // With what is put round it, it must fit a message.
        ensure!(
            sealed.len() <= cleave_cloud_wire::charter::MAX_MESSAGE,
            "group \"{}\" has too many functions for one statement; divide it",
            own.group
        );
        Ok((seat.node, seat.member, sealed))
    };
    members.par_iter().map(seal).collect()
}
