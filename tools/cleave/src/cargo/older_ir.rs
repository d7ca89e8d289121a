//! Rewrites a line of LLVM 23's IR as LLVM 22 spells it.
//!
//! | LLVM 23                                  | LLVM 22                                   |
//! | ---------------------------------------- | ----------------------------------------- |
//! | `float 3.0e-01`, `+inf`, `f0x3E99999A`   | `float bitcast (i32 1050253722 to float)` |
//! | `target_mem: none`                       | `target_mem0: none, target_mem1: none`    |
//! | `@llvm.pdep.i32`                         | `@llvm.x86.bmi.pdep.32`                   |
//! | `module asm(...)`, then indented strings | `module asm` before each string           |
//! | `!guid !7`, `!inline_history !8`         | Nothing: they only guide optimisation     |

use std::borrow::Cow;

use anyhow::{Context, Result};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};

const RENAMED: [(&str, &str); 4] = [
    ("@llvm.pdep.i32", "@llvm.x86.bmi.pdep.32"),
    ("@llvm.pdep.i64", "@llvm.x86.bmi.pdep.64"),
    ("@llvm.pext.i32", "@llvm.x86.bmi.pext.32"),
    ("@llvm.pext.i64", "@llvm.x86.bmi.pext.64"),
];

pub fn translate(line: &str) -> Result<Cow<'_, str>> {
    // Debug info is most of a module, and has not changed.
    if line.starts_with('!') && line.contains(" !DI") {
        return Ok(line.into());
    }
    // This gives the assembler a processor's features, and x86's accepts any instruction anyway.
    if line == "module asm" || line.starts_with("module asm(target_") {
        return Ok("".into());
    }
    if line.starts_with("    \"") {
        return Ok(format!("module asm{line}").into());
    }
    let mut older = String::with_capacity(line.len());
    // A literal's type is the last one named before it, even in `phi` or `fadd float %x, 1.0`.
    let mut float_type = None;
    let mut rest = line;
    while !rest.is_empty() {
        let token = take_token(&mut rest);
        match token {
            "half" | "bfloat" | "float" | "double" | "fp128" | "x86_fp80" => {
                float_type = Some(token);
                older += token;
            }
            "target_mem" if let Some(after) = rest.strip_prefix(": ") => {
                rest = after;
                let access = take_token(&mut rest);
                older += &format!("target_mem0: {access}, target_mem1: {access}");
            }
            "!guid" | "!inline_history" if let Some(after) = rest.strip_prefix(' ') => {
                rest = after;
                take_token(&mut rest);
                older.truncate(older.trim_end_matches([' ', ',']).len());
            }
            _ if is_float_literal(token) => {
                let constant = float_type.and_then(|name| float_constant(name, token));
                older +=
                    &constant.with_context(|| format!("Cleave cannot read the number {token}"))?;
            }
            _ => {
                older += RENAMED
                    .iter()
                    .find(|it| it.0 == token)
                    .map_or(token, |it| it.1)
            }
        }
    }
    Ok(older.into())
}

/// A word, a number, a string, a comment, or else one character.
fn take_token<'a>(rest: &mut &'a str) -> &'a str {
    let is_of_word = |c: char| c.is_ascii_alphanumeric() || "_.$-+%@!#".contains(c);
    let through = |end: char| rest[1..].find(end).map_or(rest.len(), |index| index + 2);
    let length = match rest.chars().next() {
        None => 0,
        Some(';') => rest.len(),
        // A quote inside a string is written as `\22`.
        Some('"') => through('"'),
        Some('+' | '-') if rest[1..].starts_with("nan(") || rest[1..].starts_with("snan(") => {
            through(')')
        }
        Some(first) if is_of_word(first) => rest.find(|c| !is_of_word(c)).unwrap_or(rest.len()),
        Some(first) => first.len_utf8(),
    };
    let token;
    (token, *rest) = rest.split_at(length);
    token
}

fn is_float_literal(token: &str) -> bool {
    let unsigned = token.strip_prefix(['+', '-']);
    let is_special = |it: &str| matches!(it, "inf" | "qnan") || it.contains("nan(");
    let digits = unsigned.unwrap_or(token);
    let is_decimal = digits.starts_with(|c: char| c.is_ascii_digit()) && digits.contains('.');
    let is_bits = |hex: &str| hex.len() >= 4 && hex.bytes().all(|c| c.is_ascii_hexdigit());
    is_decimal || unsigned.is_some_and(is_special) || token.strip_prefix("f0x").is_some_and(is_bits)
}

/// A cast says the exact bits for every type, and the parser folds it.
fn float_constant(name: &str, literal: &str) -> Option<String> {
    let (width, bits) = match name {
        "half" => (16, bits_of::<Half>(literal)),
        "bfloat" => (16, bits_of::<BFloat>(literal)),
        "float" => (32, bits_of::<Single>(literal)),
        "double" => (64, bits_of::<Double>(literal)),
        "fp128" => (128, bits_of::<Quad>(literal)),
        _ => return None,
    };
    Some(format!("bitcast (i{width} {} to {name})", bits?))
}

fn bits_of<F: Float>(literal: &str) -> Option<u128> {
    let hexadecimal = |digits: &str| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) = literal.strip_prefix("f0x") {
        return hexadecimal(digits);
    }
    let magnitude = match literal.trim_start_matches(['+', '-']) {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        other => match other.strip_suffix(')').and_then(|it| it.split_once("(0x")) {
            Some(("nan", payload)) => F::qnan(Some(hexadecimal(payload)?)),
            Some(("snan", payload)) => F::snan(Some(hexadecimal(payload)?)),
            _ => other.parse().ok()?,
        },
    };
    let is_negative = literal.starts_with('-');
    Some(if is_negative { -magnitude } else { magnitude }.to_bits())
}

#[cfg(test)]
mod tests {
    use super::translate;

    /// Stable Rust cannot write these types, but `std` has them.
    #[test]
    fn each_type_rounds_a_decimal_in_its_own_way() {
        for (name, width, bits) in [
            ("half", 16, 0x2e66_u128),
            ("bfloat", 16, 0x3dcd),
            ("fp128", 128, 0x3ffb_9999_9999_9999_9999_9999_9999_999a),
        ] {
            let before = format!("  %double = fadd <2 x {name}> %float, splat ({name}");
            assert_eq!(
                translate(&format!("{before} 1.000000e-01)")).unwrap(),
                format!("{before} bitcast (i{width} {bits} to {name}))")
            );
        }
    }
}
