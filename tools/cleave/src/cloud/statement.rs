//! The owner's signed statement of what it has attested in a group. Clients get it from any function
//! that they can reach.

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::charter::KeyHash;
use cleave_flows::http::STATEMENT_PATH;
use cleave_flows::signed;
use cleave_verify::{Digest, Enclave, Platform, Policy};
use serde::{Deserialize, Serialize};

use super::Application;
use super::manifest::Function;
use super::owner::Owner;
use crate::attestation::http::{self, Connection};

const PURPOSE: &[u8] = b"Cleave: a group's statement, form 1";

#[derive(Serialize, Deserialize)]
pub struct Statement {
    pub application: String,
    group: String,
    /// In RFC 3339.
    pub issued: String,
    members: Vec<Entry>,
}

/// The instances of a function that have shown the same identity and platform.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Entry {
    function: String,
    instances: usize,
    calls: Vec<String>,
    measurement: Digest,
    signer: Digest,
    product: u16,
    security_version: u16,
    debug: bool,
    platform: Platform,
}

/// The signature is of the text, so that it does not depend on how JSON is written.
#[derive(Serialize, Deserialize)]
struct Signed {
    statement: String,
    signature: String,
}

impl Entry {
    pub fn count(entries: &mut Vec<Self>, function: &Function, enclave: &Enclave) {
        let is_alike = |it: &&mut Self| {
            it.function == function.name && it.is(enclave) && it.platform == enclave.platform
        };
        match entries.iter_mut().find(is_alike) {
            Some(entry) => entry.instances += 1,
            None => entries.push(Self {
                function: function.name.clone(),
                instances: 1,
                calls: function.calls.clone(),
                measurement: enclave.measurement,
                signer: enclave.signer,
                product: enclave.product,
                security_version: enclave.version,
                debug: enclave.is_debug,
                platform: enclave.platform.clone(),
            }),
        }
    }

    fn is(&self, enclave: &Enclave) -> bool {
        (
            self.measurement,
            self.signer,
            self.product,
            self.security_version,
            self.debug,
        ) == (
            enclave.measurement,
            enclave.signer,
            enclave.product,
            enclave.version,
            enclave.is_debug,
        )
    }

    fn enclave(&self) -> Enclave {
        Enclave {
            platform: self.platform.clone(),
            measurement: self.measurement,
            signer: self.signer,
            product: self.product,
            version: self.security_version,
            is_debug: self.debug,
            data: [0; 64],
        }
    }
}

impl Statement {
    pub(super) fn new(
        application: &Application,
        group: &str,
        issued: &str,
        members: Vec<Entry>,
    ) -> Self {
        Self {
            application: application.manifest.name.clone(),
            group: group.into(),
            issued: issued.into(),
            members,
        }
    }

    pub(super) fn signed(&self, owner: &Owner) -> Result<String> {
        let statement = serde_json::to_string(self)?;
        let signature = hex::encode(signed::sign(&owner.key, &[PURPOSE, statement.as_bytes()]));
        Ok(serde_json::to_string(&Signed {
            statement,
            signature,
        })?)
    }

    /// Asks a function for it. That must be a member, and every member must meet the policy. Also
    /// returns the function's name.
    pub fn fetch(
        connection: &mut Connection,
        enclave: &Enclave,
        owner: &KeyHash,
        policy: &Policy,
    ) -> Result<(Self, String)> {
        let response = http::exchange(connection, &format!("GET {STATEMENT_PATH}"), None, &[])
            .context("it gives no statement; check that `http.callers` lists this caller")?;
        let signed: Signed = serde_json::from_slice(&response.body)
            .ok()
            .context("it is not a cloud function")?;
        let signer = signed::signer(
            &hex::decode(&signed.signature).unwrap_or_default(),
            &[PURPOSE, signed.statement.as_bytes()],
        );
        ensure!(
            signer.as_ref() == Some(owner),
            "its statement is not signed by owner {}",
            hex::encode(owner)
        );
        let statement: Self = serde_json::from_str(&signed.statement)
            .context("its statement is from another version of Cleave")?;
        for member in &statement.members {
            policy.check(&member.enclave()).with_context(|| {
                format!("function \"{}\" of its group is refused", member.function)
            })?;
        }
        let own = statement.members.iter().find(|it| it.is(enclave));
        let own = own
            .context("it is not one of the functions in its statement")?
            .function
            .clone();
        Ok((statement, own))
    }

    /// In TOML.
    pub fn describe(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }
}
