//! `@FILE`, which stands for the arguments in that file.

use anyhow::{Context, Result, ensure};

use crate::source_text;

const MAX_DEPTH: usize = 32;

pub fn expand(arguments: Vec<String>) -> Result<Vec<String>> {
    expand_at(arguments, 0)
}

fn expand_at(arguments: Vec<String>, depth: usize) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(path) = argument.strip_prefix('@') else {
            expanded.push(argument);
            continue;
        };
        ensure!(
            depth < MAX_DEPTH,
            "response files nest more than {MAX_DEPTH} deep; does {path} name itself?"
        );
        let text = source_text::read_text(path.as_ref())
            .with_context(|| format!("cannot read the response file {path}"))?;
        let words = shlex::split(&text.replace("\r\n", "\n"))
            .with_context(|| format!("the response file {path} ends inside a quotation"))?;
        expanded.extend(expand_at(words, depth + 1)?);
    }
    Ok(expanded)
}
