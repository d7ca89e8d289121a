//! Which enclaves and platforms to trust.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Enclave, Platform, Refusal};

const THIS_MACHINE: &str = "this-machine";
const STATES: [&str; 6] = [
    "UpToDate",
    "SWHardeningNeeded",
    "ConfigurationNeeded",
    "ConfigurationAndSWHardeningNeeded",
    "OutOfDate",
    "OutOfDateConfigurationNeeded",
];

/// A hash or a key, which is written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(pub [u8; 32]);

impl FromStr for Digest {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| PolicyError("expected 64 hexadecimal digits".into()))
    }
}

impl TryFrom<String> for Digest {
    type Error = PolicyError;

    fn try_from(text: String) -> Result<Self, PolicyError> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

/// What is wrong with a policy's text.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    measurement: Option<Vec<Digest>>,
    signer: Option<Digest>,
    product: Option<u16>,
    #[serde(default)]
    minimum_version: u16,
    #[serde(default)]
    allow_development: bool,
    #[serde(default)]
    allow_debug: bool,
    #[serde(default)]
    process_platforms: Vec<String>,
    states: Option<Vec<String>>,
    #[serde(default)]
    advisories: Vec<String>,
}

/// An enclave must meet every rule in it.
#[derive(Clone, Debug)]
pub struct Policy {
    rules: Rules,
    platforms: Vec<Digest>,
}

impl Policy {
    /// `this_machine` is the key that "this-machine" stands for.
    pub fn parse(text: &str, this_machine: Option<Digest>) -> Result<Self, PolicyError> {
        let policy = Self::parse_for_group(text, this_machine)?;
        let rules = &policy.rules;
        if rules.measurement.is_none() && (rules.signer.is_none() || rules.product.is_none()) {
            return Err(PolicyError("it names no enclave; give `measurement`, or `signer` and `product`, as `cleave measure` prints them".into()));
        }
        Ok(policy)
    }

    /// One that need not name an enclave, and then accepts any. Its user must check which it is, as
    /// against the statement of a group.
    pub fn parse_for_group(text: &str, this_machine: Option<Digest>) -> Result<Self, PolicyError> {
        let rules: Rules = toml::from_str(text)
            .map_err(|error| PolicyError(error.to_string().trim_end().into()))?;
        if let Some(unknown) = rules
            .states
            .iter()
            .flatten()
            .find(|it| !STATES.contains(&it.as_str()))
        {
            return Err(PolicyError(format!(
                "{unknown:?} is not a state; these are: {}",
                STATES.join(", ")
            )));
        }
        let mut platforms = Vec::new();
        for name in &rules.process_platforms {
            if name == THIS_MACHINE {
                platforms.extend(this_machine);
            } else {
                let unknown = |_| {
                    PolicyError(format!(
                        "the platform {name:?} is neither {THIS_MACHINE:?} nor 64 hexadecimal digits"
                    ))
                };
                platforms.push(name.parse().map_err(unknown)?);
            }
        }
        Ok(Self { rules, platforms })
    }

    /// Whether an enclave meets it. The caller has made sure that the enclave is real.
    pub fn check(&self, enclave: &Enclave) -> Result<(), Refusal> {
        let rules = &self.rules;
        self.check_platform(&enclave.platform)?;
        let is_listed = |listed: &Vec<Digest>| listed.contains(&enclave.measurement);
        let demands = [
            (rules.allow_debug || !enclave.is_debug, Refusal::Debug),
            (
                rules.measurement.iter().all(is_listed),
                Refusal::Measurement(enclave.measurement),
            ),
            (
                rules.signer.is_none_or(|it| it == enclave.signer),
                Refusal::Signer(enclave.signer),
            ),
            (
                rules.product.is_none_or(|it| it == enclave.product),
                Refusal::Product(enclave.product),
            ),
            (
                rules.allow_development || enclave.version > 0,
                Refusal::Development,
            ),
            (
                enclave.version >= rules.minimum_version,
                Refusal::Version(enclave.version),
            ),
        ];
        demands
            .into_iter()
            .try_for_each(|(is_met, refusal)| is_met.then_some(()).ok_or(refusal))
    }

    fn check_platform(&self, platform: &Platform) -> Result<(), Refusal> {
        match platform {
            Platform::Process(key) => self
                .platforms
                .contains(key)
                .then_some(())
                .ok_or(Refusal::Process(*key)),
            Platform::Sgx { state, advisories } => {
                if state != STATES[0] && !self.rules.states.iter().flatten().any(|it| it == state) {
                    return Err(Refusal::State(state.clone()));
                }
                let unlisted = advisories
                    .iter()
                    .find(|it| !self.rules.advisories.contains(it));
                unlisted.map_or(Ok(()), |it| Err(Refusal::Advisory(it.clone())))
            }
        }
    }
}
