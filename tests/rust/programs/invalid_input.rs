//! Plays a host that sends what is no value of its type. The arguments are a type and its bits.

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let words: Vec<_> = std::env::args().collect();
    let bits = u32::from_str_radix(&words[2], 16).unwrap();
    // SAFETY: none, on purpose. Only `classify` reads these, and it copies them as bytes.
    let (flags, letters, text) = unsafe {
        let start = (&raw const bits).cast::<u8>();
        let text = str::from_utf8_unchecked(std::slice::from_raw_parts(start, 4));
        (
            &*start.cast::<[bool; 4]>(),
            &*start.cast::<[char; 1]>(),
            text,
        )
    };
    let mut count = Secret::<usize, Vault>::new(0);
    match &*words[1] {
        "bool" => *count += usize::from(Secret::<_, Vault>::new(classify(flags))[0]),
        "char" => *count += Secret::<_, Vault>::new(classify(&letters[..]))[0].len_utf8(),
        _ => *count += Secret::<_, Vault>::new(classify(text)).chars().count(),
    }
    println!("{}", declassify(*count));
}
