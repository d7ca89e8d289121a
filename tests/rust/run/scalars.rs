//! Every kind of scalar crosses both ways with all its bits.
// expect: -170141183460469231731687303715884105727

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let one = Secret::<u8, Vault>::new(classify(1u8));
    let one = *one;
    println!("{}", declassify(classify(254u8) + one));
    println!("{}", declassify(classify(-300i16) - i16::from(one)));
    println!("{}", declassify(classify(u64::MAX) - u64::from(one)));
    println!("{}", declassify(classify(i128::MIN) + i128::from(one)));
    println!(
        "{}",
        declassify(classify(u128::MAX) / (u128::from(one) + 6))
    );
    println!("{}", declassify(classify(0.1f32) * f32::from(one)));
    println!("{}", declassify(classify(-0.0f64) * f64::from(one)));
    println!(
        "{:?}",
        declassify((
            classify('é').max(char::from(one)),
            classify(true) ^ (one == 1)
        ))
    );
}
