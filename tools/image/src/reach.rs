//! Who calls whom in a linked image, read from the relocations that the linker has left in it.

use std::collections::{BTreeMap, HashMap, VecDeque};

use object::elf::{R_X86_64_64, SHF_ALLOC};
use object::read::elf::SectionHeader;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SymbolKind,
};

use crate::Error;
use crate::elf::File;

/// For each function or variable of a library that a program uses, the calls that lead to it.
pub type Uses = BTreeMap<String, Vec<String>>;

/// A symbol that the image refers to.
pub struct Reached {
    pub is_defined: bool,
    /// From an entry to what refers to it.
    pub chain: Vec<String>,
}

type Address = u64;

#[derive(Default)]
struct Graph<'a> {
    /// The size and name of each function and variable.
    nodes: BTreeMap<Address, (u64, &'a str)>,
    edges: HashMap<Address, Vec<Address>>,
}

/// The symbols that are undefined or `wanted`, and that the image or `uses` refers to.
pub fn find(
    image: &[u8],
    uses: &Uses,
    wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Reached>, Error> {
    let file = File::parse(image)?;
    let mut graph = Graph::default();
    let mut addresses = HashMap::new();
    for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
        let (name, address) = (symbol.name()?, symbol.address());
        if symbol.is_global() || !addresses.contains_key(name) {
            addresses.insert(name, address);
        }
        if matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data) && symbol.size() > 0 {
            // Of the names of one function, the shortest is the public one.
            let node = graph.nodes.entry(address).or_insert((symbol.size(), name));
            node.1 = std::cmp::min_by_key(node.1, name, |name| name.len());
        }
    }

    let mut references = Vec::new();
    for section in file.sections() {
        if !(section.elf_section_header().sh_flags(LittleEndian)).contains(SHF_ALLOC) {
            continue;
        }
        for (place, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let (symbol, from) = (file.symbol_by_index(index)?, graph.node_at(place));
            let (name, is_defined) = (symbol.name()?, !symbol.is_undefined());
            // A weak symbol may stay undefined, and becomes local if it is hidden too.
            if wanted(name) || !is_defined && symbol.is_global() && !symbol.is_weak() {
                references.push((name, is_defined, from));
            }
            let mut target = symbol.address();
            if symbol.kind() == SymbolKind::Section {
                let r_type = R_X86_64_64;
                let is_absolute = relocation.flags() == RelocationFlags::Elf { r_type };
                // Others count from the end of their four bytes.
                let offset = relocation.addend() + if is_absolute { 0 } else { 4 };
                target = target.wrapping_add_signed(offset);
            }
            // From the runtime's scheduler, all is within reach.
            let is_runtimes =
                name.starts_with("__cleave_syscall") || name.starts_with("cleave_enclave_");
            if let (Some(from), Some(to), false) = (from, graph.node_at(target), is_runtimes) {
                graph.edges.entry(from).or_default().push(to);
            }
        }
    }

    let chains = graph.chains(uses, &addresses);
    let mut reached = BTreeMap::<_, Reached>::new();
    let direct = uses.iter().map(|(name, chain)| {
        let is_defined = addresses.contains_key(name.as_str());
        (name.as_str(), is_defined, chain.clone())
    });
    let direct = direct.filter(|&(name, is_defined, _)| !is_defined || wanted(name));
    let mut indirect: Vec<_> = (references.into_iter())
        .map(|(name, is_defined, from)| {
            let known = from.and_then(|from| chains.get(&from));
            let alone = || Vec::from_iter(from.map(|from| graph.nodes[&from].1.to_owned()));
            let chain = known.cloned().unwrap_or_else(alone);
            ((known.is_none(), chain.len()), (name, is_defined, chain))
        })
        .collect();
    indirect.sort();
    for (name, is_defined, chain) in direct.chain(indirect.into_iter().map(|(_, found)| found)) {
        let first = Reached { is_defined, chain };
        reached.entry(name.to_owned()).or_insert(first);
    }
    Ok(reached)
}

impl Graph<'_> {
    fn node_at(&self, address: Address) -> Option<Address> {
        let (&start, &(size, _)) = self.nodes.range(..=address).next_back()?;
        (address < start + size).then_some(start)
    }

    /// A short chain for each node. They start from what the compiler saw, which is not inlined.
    fn chains(
        &self,
        uses: &Uses,
        addresses: &HashMap<&str, Address>,
    ) -> HashMap<Address, Vec<String>> {
        let mut roots: Vec<_> = uses.iter().collect();
        roots.sort_by_key(|(_, chain)| chain.len());
        let mut pending: VecDeque<_> = (roots.into_iter())
            .filter_map(|(name, chain)| {
                let chain: Vec<_> = chain.iter().chain([name]).cloned().collect();
                Some((*addresses.get(name.as_str())?, chain))
            })
            .collect();
        let mut chains = HashMap::<_, Vec<_>>::new();
        while let Some((node, chain)) = pending.pop_front() {
            if chains.contains_key(&node) {
                continue;
            }
            for next in self.edges.get(&node).into_iter().flatten() {
                if !chains.contains_key(next) {
                    let name = self.nodes[next].1.to_owned();
                    pending.push_back((*next, [&chain[..], &[name]].concat()));
                }
            }
            chains.insert(node, chain);
        }
        chains
    }
}
