//! Abstract values, and the cells that hold them. Cells only grow.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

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

impl Shape {
    pub fn is_users(self) -> bool {
        matches!(self, Self::Class | Self::Instance(_))
    }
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
    merged_into: Option<ObjectId>,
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
    most_objects: usize,
    merges: usize,
    by_site: FxHashMap<(Shape, NodeId, ContextId, usize), ObjectId>,
    cells: FxHashMap<Cell, Value>,
    readers: FxHashMap<Cell, FxHashSet<ContextId>>,
}

impl<'p> Heap<'p> {
    pub fn new(most_objects: usize) -> Self {
        Self {
            most_objects,
            ..Self::default()
        }
    }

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
                wrapped: Value::new(),
                bases: BTreeSet::new(),
                is_opaque: matches!(shape, Shape::Outside | Shape::Class),
                holds_secret: false,
                merged_into: None,
                holders: FxHashSet::default(),
            });
        }
        self.root(id)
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
        self.current(self.peek(cell))
    }

    pub fn write(&mut self, cell: Cell, value: &Value) {
        if let Some(grown) = self.grown(self.peek(cell), value) {
            let grown = self.narrowed(grown);
            self.cells.insert(cell, grown);
            self.wake(cell);
        }
    }

    /// One field, or with None all.
    pub fn load(&mut self, object: ObjectId, field: Option<&str>) -> Value {
        let object = self.root(object);
        self.watch(Cell::Object(object));
        let fields = self.objects[object].fields.iter();
        let chosen =
            fields.filter(|(name, _)| field.is_none() || name.is_none() || **name == field);
        chosen
            .flat_map(|(_, value)| value)
            .map(|&it| self.renamed(it))
            .collect()
    }

    pub fn store(&mut self, object: ObjectId, field: Option<&'p str>, value: &Value) {
        let object = self.root(object);
        let old = self.objects[object].fields.get(&field);
        let is_new = old.is_none();
        let grown = self.grown(old.unwrap_or(&Value::new()), value);
        let Some(grown) = grown.or(is_new.then(Value::new)) else {
            return;
        };
        self.objects[object].fields.insert(field, grown.clone());
        self.wake(Cell::Object(object));
        for held in objects(&grown) {
            self.objects[held].holders.insert(object);
        }
        if self.is_secret(value) {
            self.taint(object);
        }
        self.narrowed(grown);
    }

    fn taint(&mut self, object: ObjectId) {
        let mut pending = vec![object];
        while let Some(id) = pending.pop() {
            let id = self.root(id);
            let object = &mut self.objects[id];
            if !object.is_opaque && !std::mem::replace(&mut object.holds_secret, true) {
                pending.extend(&object.holders);
                self.wake(Cell::Object(id));
            }
        }
    }

    fn grown(&self, old: &Value, more: &Value) -> Option<Value> {
        if more.is_subset(old) {
            return None;
        }
        let (old, more) = (self.current(old), self.current(more));
        (!more.is_subset(&old)).then(|| &old | &more)
    }

    /// Makes one object of those of a kind, if a value has too many to follow apart.
    fn narrowed(&mut self, value: Value) -> Value {
        if objects(&value).count() <= self.most_objects {
            return value;
        }
        let mut firsts = FxHashMap::default();
        for object in objects(&value) {
            let kind = match self.objects[object].shape {
                Shape::Class | Shape::Generator => continue,
                Shape::Container => Shape::Foreign,
                other => other,
            };
            self.merge(*firsts.entry(kind).or_insert(object), object);
        }
        self.current(&value)
    }

    fn merge(&mut self, one: ObjectId, other: ObjectId) {
        let (kept, lost) = (self.root(one), self.root(other));
        if kept == lost {
            return;
        }
        self.merges += 1;
        self.objects[lost].merged_into = Some(kept);
        self.wake(Cell::Object(lost));
        self.wake(Cell::Object(kept));
        let was_secret = self.objects[lost].holds_secret || self.objects[kept].holds_secret;
        let old = &mut self.objects[lost];
        let (fields, holders) = (take(&mut old.fields), take(&mut old.holders));
        let (wrapped, shape) = (take(&mut old.wrapped), old.shape);
        let new = &mut self.objects[kept];
        new.holders.extend(holders);
        new.wrapped.extend(wrapped);
        new.holds_secret = false;
        if shape == Shape::Foreign {
            new.shape = shape;
        }
        if was_secret {
            self.taint(kept);
        }
        for (field, value) in fields {
            self.store(kept, field, &value);
        }
    }

    fn root(&self, object: ObjectId) -> ObjectId {
        let chain = std::iter::successors(Some(object), |&it| self.objects[it].merged_into);
        chain.last().unwrap_or(object)
    }

    fn renamed(&self, atom: Atom) -> Atom {
        match atom {
            Atom::Object(object) => Atom::Object(self.root(object)),
            Atom::Closure(closure) => Atom::Closure(Closure {
                receiver: closure.receiver.map(|it| self.root(it)),
                ..closure
            }),
            other => other,
        }
    }

    /// A value, with each object that has been merged under its new name.
    fn current(&self, value: &Value) -> Value {
        value.iter().map(|&it| self.renamed(it)).collect()
    }

    /// Returns whether any objects have been merged since the last call. Then the facts of any
    /// context may name one that is gone.
    pub fn rename_all(&mut self) -> bool {
        if take(&mut self.merges) == 0 {
            return false;
        }
        self.cells = (self
            .cells
            .iter()
            .map(|(&cell, it)| (cell, self.current(it))))
        .collect();
        for id in 0..self.objects.len() {
            let fields = self.objects[id].fields.iter();
            self.objects[id].fields = fields.map(|(&name, it)| (name, self.current(it))).collect();
        }
        true
    }

    /// Whether it may be a secret, or hold one at any depth.
    pub fn is_secret(&self, value: &Value) -> bool {
        value.contains(&Atom::Secret)
            || objects(value).any(|it| self.objects[self.root(it)].holds_secret)
    }

    /// The same, for an evaluation that depends on the answer.
    pub fn test(&mut self, value: &Value) -> bool {
        objects(value).for_each(|object| self.watch(Cell::Object(self.root(object))));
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
