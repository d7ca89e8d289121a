//! Uses what rustc's LLVM spells otherwise than Cleave's, and other unusual IR. Prints exact bits.

use std::arch::x86_64::{_pdep_u32, _pdep_u64, _pext_u32, _pext_u64};
use std::arch::{asm, global_asm};
use std::hint::black_box;

macro_rules! show {
    ($kind:ty: $($number:expr),*) => {
        $(println!("{:x}", black_box::<$kind>(const { $number }).to_bits());)*
    };
}

global_asm!(".globl seven", "seven: mov eax, 7", "ret");

unsafe extern "C" {
    safe fn seven() -> u32;
}

#[target_feature(enable = "bmi2")]
fn scatter(bits: u32) -> (u32, u32, u64, u64) {
    let (wide, mask) = (u64::from(bits) << 20, 0xf0f0_f0f0_f0f0);
    let narrow = (_pdep_u32(bits, 0xf0f0), _pext_u32(bits, 0xf0f0));
    (
        narrow.0,
        narrow.1,
        _pdep_u64(wide, mask),
        _pext_u64(wide, mask),
    )
}

fn main() {
    show!(f32: 0.3, -0.0, 1e-45, 1e38, 16_777_215.0, 1.0 / 3.0, f32::MAX, f32::NEG_INFINITY);
    show!(f64: 0.1, -2.5, 5e-324, 1e300, 1.0 / 3.0, f64::MAX, f64::INFINITY);
    show!(f32: f32::NAN, -f32::NAN, f32::from_bits(0x7fc0_1234), f32::from_bits(0xff80_0001));
    show!(f64: f64::NAN, f64::from_bits(0xfff8_0000_dead_beef), f64::from_bits(0x7ff4 << 48));

    // In each of these, the literal's type is some way before it.
    let (narrow, wide) = black_box((3.0f32, 3.0f64));
    let chosen = if narrow > 0.7 { 0.1f32 } else { 0.2 };
    println!(
        "{:?}",
        (
            narrow * 0.3,
            wide * 0.3,
            f64::from(chosen),
            wide.min(f64::NAN)
        )
    );
    println!("text is left alone: float 1.5 +inf f0x7FC00000 target_mem: none, !guid !1");

    let sum: u32;
    // SAFETY: it only adds registers.
    unsafe { asm!("lea {0:e}, [{1:r} + 5]", out(reg) sum, in(reg) u64::from(seven())) };
    println!("{}", std::thread::spawn(move || sum).join().unwrap());
    if is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the feature.
        println!("{:x?}", unsafe { scatter(black_box(0xabcd)) });
    }
}
