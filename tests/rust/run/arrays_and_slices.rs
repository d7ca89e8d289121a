//! Arrays, slices and strings cross as copies, even empty ones.
// args: añb
// expect: ['b', 'a'] [false, true]

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let word = std::env::args().nth(1).unwrap();
    let mut grid = Secret::<_, Vault>::new(classify([[1u16, 2], [3, 4]]));
    grid.swap(0, 1);
    println!("{:?}", declassify(*grid));

    let mut mixed = Secret::<_, Vault>::new(classify((['a', 'b'], [true, false])));
    mixed.0.reverse();
    mixed.1.reverse();
    println!("{:?} {:?}", declassify(&mixed.0), declassify(&mixed.1));

    for text in [&word[..], ""] {
        let text = Secret::<_, Vault>::new(classify(text));
        println!("{:?} {:?}", declassify(&*text), declassify(text.as_bytes()));
    }
}
