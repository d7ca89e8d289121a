//! What operators and libraries may do, since their code is not read: give any mix of what they are
//! given, and call the functions among it.

use super::calls::Argument;
use super::evaluate::{Evaluation, mark};
use super::heap::{Atom, Cell, LibraryId, ObjectId, Shape, Value, closures, objects};
use super::{Effect, How, Slot};
use crate::program::{Form, Kind, NodeId, Role};

const ASKING_SOURCES: [&str; 2] = ["cleave.sealed", "cleave.provisioned"];

/// The one mutator that calls a function which it is given. The others store it.
const SORT: &str = "sort";

impl<'p> Evaluation<'_, 'p> {
    pub fn operate(&mut self, node: NodeId, operands: &Value) -> Value {
        let mut value = self.call_implicitly(node, operands);
        let mut contents = Value::new();
        for object in objects(operands) {
            if !self.flow.heap.objects[object].shape.is_users() {
                contents.extend(self.flow.heap.load(object, None));
                value.insert(Atom::Object(self.object(Shape::Container, node)));
            }
        }
        if !contents.is_empty() {
            let joined = self.object(Shape::Container, node);
            self.flow.heap.store(joined, None, &contents);
        }
        mark(&mut value, self.flow.heap.test(operands));
        value
    }

    /// Whether it is a library of the host's, or something that one has made.
    pub fn is_hosts(&self, atom: Atom) -> bool {
        match atom {
            Atom::Object(object) => self.flow.heap.objects[object].shape == Shape::Outside,
            Atom::Library(id) => matches!(
                self.flow.tree.role(&self.flow.libraries[id]),
                Role::Host | Role::Missing { .. }
            ),
            _ => false,
        }
    }

    pub fn call_library(
        &mut self,
        node: NodeId,
        id: LibraryId,
        arguments: &[Argument<'p>],
    ) -> Value {
        let tree = self.flow.tree;
        let given = joined(arguments);
        match tree.role(&self.flow.libraries[id]) {
            Role::Source => {
                let asks_host = ASKING_SOURCES.contains(&self.flow.libraries[id].as_str());
                let effects = &mut self.note(node).effects;
                effects.insert(Effect::Source);
                effects.extend(asks_host.then_some(Effect::MayCross));
                self.call_back(node, &given, &Value::new(), How::Implicit);
                Value::from([Atom::Secret])
            }
            Role::Release => {
                self.note(node).effects.insert(Effect::Release);
                Value::from([Atom::Object(self.object(Shape::Foreign, node))])
            }
            Role::Scalar => {
                let mut operands = self.call_implicitly(node, &given);
                operands.extend(given);
                Value::from_iter(self.flow.heap.test(&operands).then_some(Atom::Secret))
            }
            Role::Host | Role::Missing { .. } => self.call_host(node, &given, Effect::Crossing),
            role @ (Role::Pure | Role::Random) => {
                let is_random =
                    *role == Role::Random && self.flow.premises.inside.contains(&tree.unit[node]);
                let mut value = self.transform(node, &given);
                mark(&mut value, is_random);
                let name = self.flow.libraries[id]
                    .rsplit('.')
                    .next()
                    .unwrap_or_default();
                let mutates = self.is_dropped(node) || tree.program.mutators.contains(name);
                if let Some(first) = arguments.first().filter(|_| mutates) {
                    let mut others = joined(&arguments[1..]);
                    mark(&mut others, is_random);
                    self.mutate(node, &first.value, &others);
                }
                value
            }
        }
    }

    /// Takes what is the business of libraries out of `callee`, and calls that.
    pub fn call_method(
        &mut self,
        node: NodeId,
        (receiver, name): (&Value, &str),
        callee: &mut Value,
        arguments: &[Argument<'p>],
    ) -> Value {
        let shape = |atom: &Atom| match *atom {
            Atom::Object(object) => Some(self.flow.heap.objects[object].shape),
            _ => None,
        };
        let is_users = |atom: &Atom| shape(atom).is_some_and(Shape::is_users);
        let is_data = |atom: &&Atom| !matches!(atom, Atom::Module(_) | Atom::Library(_));
        let has_own = |atom: &Atom| match *atom {
            Atom::Object(_) if is_users(atom) => !callee.is_empty(),
            Atom::Object(object) => self.flow.heap.objects[object]
                .fields
                .contains_key(&Some(name)),
            _ => false,
        };
        let plain: Value = (receiver.iter().filter(is_data).filter(|it| !has_own(it)))
            .copied()
            .collect();
        if plain.len() == receiver.len() {
            // The elements of a list are not its methods, though those of a map can be called so.
            let is_map = |atom: &Atom| shape(atom) == Some(Shape::Container);
            let may_be_field = !self.flow.tree.program.mutators.contains(name);
            let keeps = may_be_field && receiver.iter().any(is_map);
            callee.retain(|atom| keeps && matches!(atom, Atom::Closure(_)));
        } else if plain.is_empty() {
            return Value::new();
        }

        let given = joined(arguments);
        let is_mutator = self.flow.tree.program.mutators.contains(name);
        let (hosts, plain): (Value, Value) = plain.iter().partition(|&&it| self.is_hosts(it));
        let mut value = Value::new();
        if !hosts.is_empty() {
            let is_sure = self.is_dropped(node) && !is_mutator;
            let effect = if is_sure {
                Effect::Crossing
            } else {
                Effect::MayCross
            };
            value = self.call_host(node, &given, effect);
            if plain.is_empty() {
                return value;
            }
        }
        if is_mutator || self.is_dropped(node) {
            self.mutate(node, &plain, &given);
        }
        let is_copier = self.flow.tree.program.copiers.contains(name);
        for object in objects(&plain).filter(|_| !is_copier) {
            if !self.flow.heap.objects[object].shape.is_users() {
                value.extend(self.flow.heap.load(object, None));
            }
        }
        if is_mutator && name != SORT {
            mark(&mut value, plain.contains(&Atom::Secret));
            return &value | &given;
        }
        &value | &self.transform(node, &(&plain | &given))
    }

    /// A call of an instance, or of what a library or the host has made.
    pub fn call_object(
        &mut self,
        node: NodeId,
        object: ObjectId,
        arguments: &[Argument<'p>],
    ) -> Value {
        let (given, callee) = (joined(arguments), Value::from([Atom::Object(object)]));
        match self.flow.heap.objects[object].shape {
            Shape::Outside => self.call_host(node, &given, Effect::Crossing),
            Shape::Foreign => {
                // It may wrap a function, with some of its arguments.
                let held = self.flow.heap.load(object, None);
                let wrapped = self.flow.heap.objects[object].wrapped.clone();
                if wrapped.is_empty() {
                    (self.note(node).effects).extend([Effect::MayCross, Effect::Blind]);
                }
                let results = self.call_back(node, &wrapped, &(&held | &given), How::Implicit);
                if !wrapped.is_empty() && closures(&given).next().is_none() {
                    return results;
                }
                &results | &self.transform(node, &(&callee | &given))
            }
            Shape::Instance(_) => self.call_implicitly(node, &(&callee | &given)),
            _ => Value::new(),
        }
    }

    fn call_host(&mut self, node: NodeId, given: &Value, effect: Effect) -> Value {
        self.note(node).effects.insert(effect);
        let made = Value::from([Atom::Object(self.object(Shape::Outside, node))]);
        self.call_back(node, given, &made, How::ByHost);
        // Printing an object calls its methods.
        self.call_implicitly(node, given);
        made
    }

    fn transform(&mut self, node: NodeId, given: &Value) -> Value {
        let made = self.object(Shape::Foreign, node);
        let mut contents = self.elements(node, given);
        let heap = &mut self.flow.heap;
        let is_instance = |&it: &ObjectId| matches!(heap.objects[it].shape, Shape::Instance(_));
        contents.extend(objects(given).filter(is_instance).map(Atom::Object));
        for closure in closures(given) {
            if heap.objects[made].wrapped.insert(Atom::Closure(closure)) {
                heap.wake(Cell::Object(made));
            }
        }
        self.flow.heap.store(made, None, &contents);
        let mut inputs = self.flow.heap.load(made, None);
        inputs.retain(|it| !matches!(it, Atom::Closure(_)));
        let is_controlled = given.contains(&Atom::Secret);
        let results = self.under(is_controlled, |it| {
            it.call_back(node, given, &inputs, How::Implicit)
        });
        self.flow.heap.store(made, None, &results);
        // As in `map(secret, values)`.
        for &atom in given {
            if let Atom::Library(id) = atom
                && matches!(
                    self.flow.tree.role(&self.flow.libraries[id]),
                    Role::Source | Role::Release
                )
            {
                let results = self.call_library(node, id, &[]);
                self.flow.heap.store(made, None, &results);
            }
        }

        let mut value = Value::from([Atom::Object(made)]);
        let is_secret = self.flow.heap.test(&value) || self.flow.heap.test(given);
        mark(&mut value, is_secret);
        value
    }

    fn mutate(&mut self, node: NodeId, target: &Value, given: &Value) {
        let mut stored = given.clone();
        for object in objects(given) {
            if !self.flow.heap.objects[object].is_opaque {
                stored.extend(self.flow.heap.load(object, None));
            }
        }
        mark(&mut stored, self.is_controlled());
        for object in objects(target) {
            if !matches!(
                self.flow.heap.objects[object].shape,
                Shape::Outside | Shape::Class
            ) {
                self.flow.heap.store(object, None, &stored);
                self.note(node).writes.push((object, Slot::Whole));
            }
        }
    }

    /// Whether a call is there only for what it changes.
    fn is_dropped(&self, node: NodeId) -> bool {
        let tree = self.flow.tree;
        let is_statement = |node: NodeId| tree.program.nodes[node].form == Form::Statement;
        let wraps =
            |parent| matches!(tree.kind(parent), Kind::Block { .. }) && is_statement(parent);
        is_statement(node) || tree.parent[node].is_some_and(wraps)
    }
}

fn joined(arguments: &[Argument<'_>]) -> Value {
    arguments.iter().flat_map(|it| &it.value).copied().collect()
}
