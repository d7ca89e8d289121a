//! A type of the program's own crosses by implementing the two traits.
// expect: Point { x: -4, y: 3 }

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[derive(Debug)]
struct Point {
    x: i32,
    y: i32,
}

impl cleave::Classify for Point {
    type Output = Self;

    fn classify(self) -> Self {
        let (x, y) = classify((self.x, self.y));
        Self { x, y }
    }
}

impl cleave::Declassify for &Point {
    type Output = Point;

    fn declassify(self) -> Point {
        let (x, y) = declassify((self.x, self.y));
        Point { x, y }
    }
}

fn main() {
    let mut point = Secret::<_, Vault>::new(classify(Point { x: 3, y: 4 }));
    *point = Point {
        x: -point.y,
        y: point.x,
    };
    println!("{:?}", declassify(&*point));
}
