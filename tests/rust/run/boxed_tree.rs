//! A tree of boxes is built, walked and dropped inside the enclave.
// args: 50 20 70 10 30 25
// expect: 4 205

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[derive(Default)]
struct Tree(Option<Box<Node>>);

struct Node {
    value: u32,
    left: Tree,
    right: Tree,
}

impl Tree {
    fn insert(&mut self, value: u32) {
        match &mut self.0 {
            Some(node) if value < node.value => node.left.insert(value),
            Some(node) => node.right.insert(value),
            None => {
                let (left, right) = Default::default();
                self.0 = Some(Box::new(Node { value, left, right }));
            }
        }
    }

    fn depth(&self) -> usize {
        self.0
            .as_ref()
            .map_or(0, |node| 1 + node.left.depth().max(node.right.depth()))
    }

    fn sum(&self) -> u32 {
        self.0
            .as_ref()
            .map_or(0, |node| node.value + node.left.sum() + node.right.sum())
    }
}

fn main() {
    let mut tree = Secret::<Tree, Vault>::default();
    for word in std::env::args().skip(1) {
        tree.insert(classify(word.parse::<u32>().unwrap()));
    }
    println!("{} {}", declassify(tree.depth()), declassify(tree.sum()));
}
