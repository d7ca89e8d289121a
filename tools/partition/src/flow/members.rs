//! Fields, elements and classes.

use super::calls::Argument;
use super::evaluate::{Evaluation, mark};
use super::heap::{Atom, Cell, Closure, LibraryId, ObjectId, Shape, Value, closures, objects};
use super::{Edge, Effect, How, Slot};
use crate::program::{Kind, Member, NodeId, Trigger};

pub const INITIALIZER: &str = "new";

impl<'p> Evaluation<'_, 'p> {
    /// Evaluates the rest of a `get`.
    pub fn get(&mut self, node: NodeId, object: &Value) -> Value {
        let tree = self.flow.tree;
        let Kind::Get { field, index, .. } = tree.kind(node) else {
            unreachable!("the caller has matched it")
        };
        let index = index.map(|it| self.evaluate(it)).unwrap_or_default();
        let Some(field) = field.as_deref() else {
            let mut value = self.elements(node, object);
            mark(&mut value, self.flow.heap.test(&index));
            return value;
        };
        let mut value = Value::new();
        for &atom in object {
            match atom {
                Atom::Secret | Atom::Closure(_) => drop(value.insert(atom)),
                Atom::Module(file) => {
                    if let Some(&variable) = tree.program.files[file].exports.get(field) {
                        value.extend(self.read(node, variable));
                    }
                }
                Atom::Library(id) => drop(value.insert(self.part_of_library(node, id, field))),
                Atom::Object(id) => value.extend(self.field(node, id, field)),
            }
        }
        value
    }

    /// A library that has been passed around gets no longer name, or there would be no end of them.
    fn part_of_library(&mut self, node: NodeId, library: LibraryId, field: &str) -> Atom {
        let tree = self.flow.tree;
        let name = format!("{}.{field}", self.flow.libraries[library]);
        let is_named = tree.is_imported_name(node) || tree.program.libraries.contains_key(&name);
        let part = if is_named {
            self.flow.library(name)
        } else {
            Atom::Library(library)
        };
        if !self.is_hosts(part) {
            return part;
        }
        self.note(node).effects.insert(Effect::MayCross);
        if is_named {
            part
        } else {
            Atom::Object(self.object(Shape::Outside, node))
        }
    }

    fn field(&mut self, node: NodeId, object: ObjectId, field: &str) -> Value {
        match self.flow.heap.objects[object].shape {
            Shape::Outside => {
                self.note(node).effects.insert(Effect::MayCross);
                Value::from([Atom::Object(object)])
            }
            Shape::Class => self.methods(node, object, object, field),
            Shape::Instance(class) => {
                let mut value = self.flow.heap.load(object, Some(field));
                let found = self.methods(node, class, object, field);
                if self.is_accessor(class, field) {
                    value.extend(self.call_back(node, &found, &Value::new(), How::Implicit));
                } else {
                    value.extend(found);
                }
                value
            }
            _ => self.flow.heap.load(object, Some(field)),
        }
    }

    /// A class, and those that it extends.
    fn lineage(&mut self, class: ObjectId) -> Vec<ObjectId> {
        let mut all = vec![class];
        let mut next = 0;
        while let Some(&class) = all.get(next) {
            self.flow.heap.watch(Cell::Object(class));
            for base in &self.flow.heap.objects[class].bases {
                if !all.contains(base) {
                    all.push(*base);
                }
            }
            next += 1;
        }
        all
    }

    fn declared(&mut self, class: ObjectId) -> Vec<&'p Member> {
        let of = |class: ObjectId, flow: &super::Flow<'p>| match flow
            .tree
            .kind(flow.heap.objects[class].site)
        {
            Kind::Class { members, .. } => members.as_slice(),
            _ => &[],
        };
        let lineage = self.lineage(class);
        lineage.iter().flat_map(|&it| of(it, self.flow)).collect()
    }

    fn is_accessor(&mut self, class: ObjectId, field: &str) -> bool {
        let members = self.declared(class);
        (members.iter()).any(|it| it.name == field && it.trigger == Trigger::Access)
    }

    /// What a class has under a name, bound to `receiver`.
    pub fn methods(&mut self, node: NodeId, class: ObjectId, receiver: usize, name: &str) -> Value {
        let tree = self.flow.tree;
        // In a method of that name, the call may be through `super`.
        let caller = tree.function[node].map(|it| &tree.program.functions[it].name);
        let wants_overridden = name == INITIALIZER || caller.is_some_and(|it| it.ends_with(name));
        let mut value = Value::new();
        for class in self.lineage(class) {
            if value.is_empty() || wants_overridden {
                value.extend(self.flow.heap.load(class, Some(name)));
            }
        }
        let bound = |atom| match atom {
            Atom::Closure(closure) => Atom::Closure(Closure {
                receiver: Some(receiver),
                ..closure
            }),
            other => other,
        };
        value.into_iter().map(bound).collect()
    }

    /// Calls what an operator or a library might of the instances among `operands`.
    pub fn call_implicitly(&mut self, node: NodeId, operands: &Value) -> Value {
        let named = match self.flow.tree.kind(node) {
            Kind::Operation { methods, .. } => methods.as_ref(),
            _ => None,
        };
        let mut callees = Value::new();
        for object in objects(operands) {
            let found = &self.flow.heap.objects[object];
            match found.shape {
                Shape::Instance(class) => {
                    for member in self.declared(class) {
                        let is_implicit = member.trigger == Trigger::Implicit;
                        if named.map_or(is_implicit, |it| it.contains(&member.name)) {
                            callees.extend(self.methods(node, class, object, &member.name));
                        }
                    }
                }
                // Its body runs as it is consumed.
                Shape::Generator => {
                    let (callee, how) = (found.made_in, How::Implicit);
                    self.note(node).calls.push(Edge { callee, how });
                }
                _ => {}
            }
        }
        self.call_back(node, &callees, operands, How::Implicit)
    }

    /// What a loop over it, or an index into it, can give.
    pub fn elements(&mut self, node: NodeId, container: &Value) -> Value {
        let mut value = self.call_implicitly(node, container);
        for object in objects(&value.clone()) {
            value.extend(self.flow.heap.load(object, None));
        }
        for &atom in container {
            match atom {
                Atom::Secret => drop(value.insert(atom)),
                Atom::Object(id) if self.flow.heap.objects[id].shape == Shape::Class => {}
                Atom::Object(id) if self.flow.heap.objects[id].shape != Shape::Outside => {
                    value.extend(self.flow.heap.load(id, None));
                }
                Atom::Object(_) | Atom::Library(_) => {
                    let is_hosts = self.is_hosts(atom);
                    if is_hosts && matches!(atom, Atom::Library(_)) {
                        self.note(node).effects.insert(Effect::MayCross);
                    }
                    value.insert(Atom::Object(self.object(Shape::Foreign, node)));
                }
                Atom::Closure(_) | Atom::Module(_) => {}
            }
        }
        value
    }

    pub fn set(&mut self, node: NodeId) -> Value {
        let tree = self.flow.tree;
        let Kind::Set {
            object,
            field,
            index,
            value,
        } = tree.kind(node)
        else {
            unreachable!("the caller has matched it")
        };
        let (field, target) = (field.as_deref(), self.evaluate(*object));
        let index = index.map(|it| self.evaluate(it)).unwrap_or_default();
        let value = self.evaluate(*value);
        let mut stored = value.clone();
        mark(
            &mut stored,
            self.flow.heap.test(&index) || self.is_controlled(),
        );
        for &atom in &target {
            if self.is_hosts(atom) {
                self.note(node).effects.insert(Effect::MayCross);
            } else if let Atom::Object(object) = atom {
                self.store(node, object, field, &stored);
            } else if let (Atom::Module(file), Some(field)) = (atom, field)
                && let Some(&variable) = tree.program.files[file].exports.get(field)
            {
                self.flow
                    .heap
                    .write(Cell::Variable(None, variable), &stored);
                self.note(node).assigns.push(variable);
            }
        }
        if field.is_none() {
            self.call_implicitly(node, &(&target | &stored));
        }
        value
    }

    fn store(&mut self, node: NodeId, object: ObjectId, field: Option<&'p str>, value: &Value) {
        if let (Shape::Instance(class), Some(field)) = (self.flow.heap.objects[object].shape, field)
            && self.is_accessor(class, field)
        {
            let setters = self.methods(node, class, object, field);
            self.call_back(node, &setters, value, How::Implicit);
            return;
        }
        self.flow.heap.store(object, field, value);
        let slot = field.map_or(Slot::Element, Slot::Field);
        self.note(node).writes.push((object, slot));
    }

    pub fn class(&mut self, node: NodeId) -> Value {
        let Kind::Class { bases, members, .. } = self.flow.tree.kind(node) else {
            unreachable!("the caller has matched it")
        };
        let class = self.object(Shape::Class, node);
        let bases: Value = bases.iter().flat_map(|&it| self.evaluate(it)).collect();
        for base in objects(&bases) {
            let all = &mut self.flow.heap.objects;
            if all[base].shape == Shape::Class && all[class].bases.insert(base) {
                self.flow.heap.wake(Cell::Object(class));
            }
        }
        for member in members {
            let value = self.evaluate(member.value);
            self.flow.heap.store(class, Some(&member.name), &value);
        }
        if self.is_probed() {
            let instance = self.instance(node, class);
            for member in self.declared(class) {
                for method in closures(&self.methods(node, class, instance, &member.name)) {
                    self.probe(node, method);
                }
            }
        }
        Value::from([Atom::Object(class)])
    }

    fn instance(&mut self, node: NodeId, class: ObjectId) -> ObjectId {
        let site = self.flow.heap.objects[class].site;
        let unit = self.flow.tree.unit[site];
        let (node, made_in) = if self.flow.depth == 0 {
            (site, unit)
        } else {
            (node, self.id)
        };
        let instance = self
            .flow
            .heap
            .object(Shape::Instance(class), (node, 0), made_in);
        self.flow.heap.objects[instance].is_opaque = self.flow.premises.opaque.contains(&unit);
        instance
    }

    pub fn construct(&mut self, node: NodeId, class: ObjectId, arguments: &[Argument<'p>]) -> Atom {
        let instance = self.instance(node, class);
        let mut initializers = self.methods(node, class, instance, INITIALIZER);
        initializers.retain(|it| matches!(it, Atom::Closure(_)));
        self.call(node, &initializers, arguments);
        if initializers.is_empty() {
            // As a record does, it takes them as the fields that it declares.
            let tree = self.flow.tree;
            let mut fields = self.declared(class);
            fields.retain(|it| !matches!(tree.kind(it.value), Kind::Function { .. }));
            for (position, argument) in arguments.iter().enumerate() {
                let declared = fields.get(position).map(|it| it.name.as_str());
                let field = argument.name.or(declared).filter(|_| !argument.is_spread);
                self.flow.heap.store(instance, field, &argument.value);
            }
        }
        Atom::Object(instance)
    }
}
