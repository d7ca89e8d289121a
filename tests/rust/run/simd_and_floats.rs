//! Vector instructions and the maths library run on secrets.
// expect: 5 40

use std::arch::x86_64::{_mm_add_epi32, _mm_cvtsi128_si32, _mm_set1_epi32, _mm_slli_epi32};

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[target_feature(enable = "sse2")]
fn times_five(number: i32) -> i32 {
    let lanes = _mm_set1_epi32(number);
    _mm_cvtsi128_si32(_mm_add_epi32(_mm_slli_epi32::<2>(lanes), lanes))
}

fn main() {
    let sides = Secret::<_, Vault>::new(classify((3.0f64, 4.0f64, 8i32)));
    // SAFETY: every x86-64 processor has SSE2.
    let product = unsafe { times_five(sides.2) };
    println!(
        "{} {}",
        declassify(sides.0.hypot(sides.1).round()),
        declassify(product)
    );
    println!(
        "{:.6}",
        declassify(sides.0.ln() + sides.1.sqrt().powi(3).min(f64::INFINITY))
    );
}
