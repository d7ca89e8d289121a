//! Saved buffers. A mirror is a heap whose root is a list with the reference of each.

use alloc::vec;
use alloc::vec::Vec;

use bytemuck::{cast_slice, cast_slice_mut};
use linux_raw_sys::errno::EINVAL;

use crate::{Heap, Outcome, Path, Store};

/// The references, if there is one of each of those sizes and no more.
fn references(
    store: &mut Store,
    heap: Heap,
    sizes: impl ExactSizeIterator<Item = usize>,
) -> Outcome<Vec<u64>> {
    let (root, mut references) = (heap.root(store)?, vec![0; sizes.len()]);
    let list: &mut [u8] = cast_slice_mut(&mut references);
    (heap.size(store, root)? == list.len() as u64)
        .then_some(())
        .ok_or(EINVAL)?;
    heap.read(store, root, 0, list)?;
    for (&reference, size) in references.iter().zip(sizes) {
        (heap.size(store, reference)? == size as u64)
            .then_some(())
            .ok_or(EINVAL)?;
    }
    Ok(references)
}

impl Store {
    /// Saves all the buffers, or none. `EINVAL`: the mirror has others.
    pub fn save(&mut self, path: Path<'_>, buffers: &[&[u8]]) -> Outcome {
        self.atomically(|store| {
            let heap = Heap::open(store, path)?;
            if heap.root(store)? == 0 {
                let made = buffers
                    .iter()
                    .map(|it| heap.allocate(store, it.len() as u64));
                let made = made.collect::<Outcome<Vec<_>>>()?;
                let root = heap.allocate(store, size_of_val(&*made) as u64)?;
                heap.write(store, root, 0, cast_slice(&made))?;
                heap.set_root(store, root)?;
            }
            let references = references(store, heap, buffers.iter().map(|it| it.len()))?;
            (references.into_iter().zip(buffers))
                .try_for_each(|(reference, buffer)| heap.write(store, reference, 0, buffer))
        })
    }

    /// Returns false, and changes no buffer, if none have been saved. `EINVAL`: others have.
    pub fn restore(&mut self, path: Path<'_>, buffers: &mut [&mut [u8]]) -> Outcome<bool> {
        let Some(heap) = Heap::find(self, path)? else {
            return Ok(false);
        };
        let references = references(self, heap, buffers.iter().map(|it| it.len()))?;
        for (reference, buffer) in references.into_iter().zip(buffers) {
            heap.read(self, reference, 0, buffer)?;
        }
        Ok(true)
    }
}
