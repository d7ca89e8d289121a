//! Abstract values, and the cells that hold them. Cells only grow.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ContextId;
use crate::program::{FileId, FunctionId, NodeId, VariableId};

pub type ObjectId = usize;
pub type LibraryId = usize;

/// What a value can be, besides a public number or string.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Atom {
    Secret,
    Object(ObjectId),
    Closure(Closure),
    Module(FileId),
    Library(LibraryId),
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Closure {
    pub function: FunctionId,
    pub made_in: ContextId,
    pub receiver: Option<ObjectId>,
}

pub type Value = BTreeSet<Atom>;

pub fn objects(value: &Value) -> impl Iterator<Item = ObjectId> {
    value.iter().filter_map(|atom| match atom {
        Atom::Object(object) => Some(*object),
        _ => None,
    })
}

pub fn closures(value: &Value) -> impl Iterator<Item = Closure> {
    value.iter().filter_map(|atom| match atom {
        Atom::Closure(closure) => Some(*closure),
        _ => None,
    })
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Shape {
    Container,
    /// Data of any depth from a library or the host. It stands for its own elements too.
    Foreign,
    /// What a library of the host's has made, which may be a proxy in the enclave.
    Outside,
    Generator,
    Class,
    Instance(ObjectId),
}

pub struct Object<'p> {
    pub shape: Shape,
    pub site: NodeId,
    pub made_in: ContextId,
    /// None is for the elements that have no name.
    pub fields: BTreeMap<Option<&'p str>, Value>,
    /// The functions that a library was given to make it, which a call of it may call.
    pub wrapped: Value,
    /// Of a class.
    pub bases: BTreeSet<ObjectId>,
    /// Whether it only ever leaves as a handle, so that holding it is not holding its secrets.
    pub is_opaque: bool,
    holds_secret: bool,
    holders: FxHashSet<ObjectId>,
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Cell {
    /// The context is None for a global.
    Variable(Option<ContextId>, VariableId),
    Argument(ContextId, VariableId),
    Result(ContextId),
    Thrown(ContextId),
    /// Every closure of the function.
    Closures(FunctionId),
    Object(ObjectId),
}

/// It notes which contexts have read each cell, to evaluate them again when it grows.
#[derive(Default)]
pub struct Heap<'p> {
    pub objects: Vec<Object<'p>>,
    pub reader: ContextId,
    pub stale: BTreeSet<ContextId>,
    by_site: FxHashMap<(Shape, NodeId, ContextId, usize), ObjectId>,
    cells: FxHashMap<Cell, Value>,
    readers: FxHashMap<Cell, FxHashSet<ContextId>>,
}

impl<'p> Heap<'p> {
    /// The one object for a site in a context. `part` tells apart those of one site.
    pub fn object(
        &mut self,
        shape: Shape,
        (site, part): (NodeId, usize),
        made_in: ContextId,
    ) -> ObjectId {
        let next = self.objects.len();
        let key = (shape, site, made_in, part);
        let id = *self.by_site.entry(key).or_insert(next);
        if id == next {
            let mut fields = BTreeMap::new();
            if shape == Shape::Foreign {
                fields.insert(None, Value::from([Atom::Object(id)]));
            }
            self.objects.push(Object {
                shape,
                site,
                made_in,
                fields,
                wrapped: Value::new(), bases: BTreeSet::new(),
                is_opaque: matches!(shape, Shape::Outside | Shape::Class),
                holds_secret: false,
                holders: FxHashSet::default(),
            });
        }
        id
    }

    pub fn watch(&mut self, cell: Cell) {
        self.readers.entry(cell).or_default().insert(self.reader);
    }

    pub fn wake(&mut self, cell: Cell) {
        self.stale
            .extend(self.readers.get(&cell).into_iter().flatten());
    }

    pub fn peek(&self, cell: Cell) -> &Value {
        static EMPTY: Value = Value::new();
        self.cells.get(&cell).unwrap_or(&EMPTY)
    }

    pub fn read(&mut self, cell: Cell) -> Value {
        self.watch(cell);
        self.peek(cell).clone()
    }

    pub fn write(&mut self, cell: Cell, value: &Value) {
        if !value.is_subset(self.peek(cell)) {
            self.cells.entry(cell).or_default().extend(value);
            self.wake(cell);
        }
    }

    /// One field, or with None all.
    pub fn load(&mut self, object: ObjectId, field: Option<&str>) -> Value {
        self.watch(Cell::Object(object));
        let fields = self.objects[object].fields.iter();
        let chosen =
            fields.filter(|(name, _)| field.is_none() || name.is_none() || **name == field);
        chosen.flat_map(|(_, value)| value).copied().collect()
    }

    pub fn store(&mut self, object: ObjectId, field: Option<&'p str>, value: &Value) {
        let slot = self.objects[object].fields.entry(field).or_default();
        if value.is_subset(slot) {
            return;
        }
        slot.extend(value);
        self.wake(Cell::Object(object));
        for held in objects(value) {
            self.objects[held].holders.insert(object);
        }
        let mut pending = Vec::from_iter(self.is_secret(value).then_some(object));
        while let Some(id) = pending.pop() {
            let object = &mut self.objects[id];
            if !object.is_opaque && !std::mem::replace(&mut object.holds_secret, true) {
                pending.extend(&object.holders);
                self.wake(Cell::Object(id));
            }
        }
    }

    /// Whether it may be a secret, or hold one at any depth.
    pub fn is_secret(&self, value: &Value) -> bool {
        value.contains(&Atom::Secret) || objects(value).any(|it| self.objects[it].holds_secret)
    }

    /// The same, for an evaluation that depends on the answer.
    pub fn test(&mut self, value: &Value) -> bool {
        objects(value).for_each(|object| self.watch(Cell::Object(object)));
        self.is_secret(value)
    }

    /// The objects that a value is or holds, short of opaque ones.
    pub fn reach(&self, value: &Value) -> FxHashSet<ObjectId> {
        let mut found = FxHashSet::default();
        let mut pending: Vec<_> = objects(value).collect();
        while let Some(id) = pending.pop() {
            let object = &self.objects[id];
            if (!object.is_opaque || object.shape == Shape::Class) && found.insert(id) {
                pending.extend(object.fields.values().flat_map(objects));
            }
        }
        found
    }
}
