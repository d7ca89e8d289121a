//! Evaluates the nodes of one context.

use rustc_hash::FxHashMap;

use super::calls::Argument;
use super::heap::{Atom, Cell, Closure, ObjectId, Shape, Value};
use super::{ContextId, Facts, Flow, Read};
use crate::program::{Entry, Kind, NodeId, Scope, VariableId};

/// What a variable holds here, where that is known better than "whatever it is ever given".
#[derive(Clone)]
struct Latest {
    value: Value,
    sources: Vec<Read>,
}

pub struct Evaluation<'f, 'p> {
    pub flow: &'f mut Flow<'p>,
    pub id: ContextId,
    facts: FxHashMap<NodeId, Facts<'p>>,
    latest: FxHashMap<VariableId, Latest>,
    /// Within a branch on a secret.
    is_in_branch: bool,
    /// After a `return` in one.
    is_after_return: bool,
    pub thrown: Value,
}

impl<'f, 'p> Evaluation<'f, 'p> {
    pub fn run(flow: &'f mut Flow<'p>, id: ContextId) {
        flow.heap.reader = id;
        let mut evaluation = Self {
            flow,
            id,
            facts: FxHashMap::default(),
            latest: FxHashMap::default(),
            is_in_branch: false,
            is_after_return: false,
            thrown: Value::new(),
        };
        match evaluation.flow.function(id) {
            Some(function) => evaluation.function(function),
            None => evaluation.unit(),
        }
        let (flow, facts, thrown) = (evaluation.flow, evaluation.facts, evaluation.thrown);
        flow.heap.write(Cell::Thrown(id), &thrown);
        flow.contexts[id].facts = facts;
    }

    fn function(&mut self, function: usize) {
        let function = &self.flow.tree.program.functions[function];
        let parameters = function.parameters.iter().map(|it| it.variable);
        for variable in parameters.chain(function.receiver) {
            let cell = Cell::Argument(self.id, variable);
            let value = self.flow.heap.read(cell);
            self.bind(variable, value, Read::Cell(cell));
        }
        self.evaluate(function.body);
    }

    fn unit(&mut self) {
        let tree = self.flow.tree;
        let unit = &tree.program.units[self.flow.unit(self.id)];
        let mut value = self.evaluate(unit.body);
        for &decorator in unit.decorators.iter().rev() {
            let callee = self.evaluate(decorator);
            let result = self.call(decorator, &callee, &[Argument::of(value.clone())]);
            value.extend(result);
        }
        if let Some(variable) = tree
            .target(unit.body)
            .filter(|_| !unit.decorators.is_empty())
        {
            self.bind(variable, value, Read::Assignment(unit.body));
        }
    }

    pub fn note(&mut self, node: NodeId) -> &mut Facts<'p> {
        self.facts.entry(node).or_default()
    }

    pub fn is_controlled(&self) -> bool {
        self.is_in_branch || self.is_after_return || self.flow.contexts[self.id].key.is_controlled
    }

    pub fn object(&mut self, shape: Shape, node: NodeId) -> ObjectId {
        self.flow.heap.object(shape, (node, 0), self.id)
    }

    pub fn evaluate(&mut self, node: NodeId) -> Value {
        let is_skipped = self.flow.premises.skipped.contains(&node);
        let mut value = self.under(is_skipped, |it| it.evaluate_kind(node));
        mark(&mut value, is_skipped);
        self.flow.work += 1 + value.len();
        if self.flow.premises.barred.contains(&self.flow.unit(self.id))
            && self.flow.heap.test(&value)
        {
            value.retain(|&atom| !self.flow.heap.is_secret(&Value::from([atom])));
        }
        let is_controlled = self.is_in_branch || self.is_after_return;
        let facts = self.note(node);
        facts.is_controlled = is_controlled;
        facts.value.clone_from(&value);
        value
    }

    pub fn under<T>(&mut self, is_secret: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.is_in_branch;
        self.is_in_branch |= is_secret;
        let result = work(self);
        self.is_in_branch = before;
        result
    }

    fn evaluate_kind(&mut self, node: NodeId) -> Value {
        match self.flow.tree.kind(node) {
            Kind::Constant { .. } => Value::new(),
            &Kind::Variable { variable } => self.read(node, variable),
            &Kind::Module { file } => Value::from([Atom::Module(file)]),
            Kind::Library { name } => Value::from([self.flow.library(name.clone())]),
            Kind::Operation { operands, .. } => {
                let all = operands.iter().flat_map(|&it| self.evaluate(it)).collect();
                self.operate(node, &all)
            }
            Kind::Container { entries } => self.container(node, entries),
            Kind::Get { object, .. } => {
                let object = self.evaluate(*object);
                self.get(node, &object)
            }
            Kind::Set { .. } => self.set(node),
            &Kind::Assign { variable, value } => {
                let value = self.evaluate(value);
                self.assign(node, variable, value.clone());
                value
            }
            Kind::Call { .. } => self.evaluate_call(node),
            &Kind::Function { function } => {
                let closure = Closure {
                    function,
                    made_in: self.id,
                    receiver: None,
                };
                let value = Value::from([Atom::Closure(closure)]);
                self.flow.heap.write(Cell::Closures(function), &value);
                self.probe(node, closure);
                value
            }
            Kind::Class { .. } => self.class(node),
            Kind::Block { items } => items.iter().fold(Value::new(), |_, &it| self.evaluate(it)),
            Kind::Branch { test, arms } => self.branch(*test, arms),
            &Kind::Loop { test, item, body } => self.repeat(node, test, item, body),
            &Kind::Jump { target } => {
                self.leave(node, Some(target));
                Value::new()
            }
            &Kind::Return { value } => {
                let mut value = self.evaluate(value);
                mark(&mut value, self.is_in_branch || self.is_after_return);
                self.flow.heap.write(Cell::Result(self.id), &value);
                self.leave(node, None);
                Value::new()
            }
            &Kind::Yield { value } => self.give(value),
            &Kind::Raise { value } => {
                let value = self.evaluate(value);
                self.thrown.extend(value);
                Value::new()
            }
            Kind::Try {
                body,
                caught,
                handlers,
            } => self.attempt(node, *body, *caught, handlers),
        }
    }

    pub fn read(&mut self, node: NodeId, variable: VariableId) -> Value {
        let Latest { value, sources } = self.latest.get(&variable).cloned().unwrap_or_else(|| {
            let cell = self.flow.cell(self.id, variable);
            Latest {
                value: self.flow.heap.read(cell),
                sources: vec![Read::Cell(cell)],
            }
        });
        self.note(node).reads.extend(sources);
        value
    }

    fn owns(&self, variable: VariableId) -> bool {
        match self.flow.function(self.id) {
            Some(function) => self.flow.tree.scope(variable) == Scope::Function(function),
            None => true,
        }
    }

    pub fn assign(&mut self, node: NodeId, variable: VariableId, mut value: Value) {
        let is_controlled = if self.owns(variable) {
            self.is_in_branch
        } else {
            self.is_controlled()
        };
        mark(&mut value, is_controlled);
        self.bind(variable, value, Read::Assignment(node));
    }

    fn bind(&mut self, variable: VariableId, value: Value, source: Read) {
        let cell = self.flow.cell(self.id, variable);
        self.flow.heap.write(cell, &value);
        if self.owns(variable) && !self.flow.tree.rebound.contains(&variable) {
            let sources = vec![source];
            self.latest.insert(variable, Latest { value, sources });
        }
    }

    fn forget_assigned_in(&mut self, node: NodeId) {
        for variable in self.flow.tree.targets_in(node) {
            self.latest.remove(variable);
        }
    }

    fn container(&mut self, node: NodeId, entries: &'p [Entry]) -> Value {
        let object = self.object(Shape::Container, node);
        for entry in entries {
            let mut value = self.evaluate(entry.value);
            if entry.is_spread {
                value = self.elements(node, &value);
            }
            self.flow.heap.store(object, entry.name.as_deref(), &value);
        }
        Value::from([Atom::Object(object)])
    }

    fn branch(&mut self, test: NodeId, arms: &[NodeId]) -> Value {
        let tree = self.flow.tree;
        let mut value = self.evaluate(test);
        // That a container holds secrets does not make its truth one.
        let is_secret = value.contains(&Atom::Secret);
        for &arm in arms {
            let assigned = tree.targets_in(arm).iter().copied();
            let before: Vec<_> = (assigned.map(|it| (it, self.latest.get(&it).cloned()))).collect();
            value.extend(self.under(is_secret, |it| it.evaluate(arm)));
            for (variable, old) in before {
                if let (Some(mut old), Some(new)) = (old, self.latest.remove(&variable)) {
                    old.value.extend(new.value);
                    old.sources.extend(new.sources);
                    old.sources.sort_unstable();
                    old.sources.dedup();
                    self.latest.insert(variable, old);
                }
            }
        }
        value
    }

    fn repeat(&mut self, node: NodeId, test: NodeId, item: Option<usize>, body: NodeId) -> Value {
        if item.is_none() {
            self.forget_assigned_in(node);
        }
        let tested = self.evaluate(test);
        self.forget_assigned_in(body);
        let is_secret =
            tested.contains(&Atom::Secret) || self.flow.contexts[self.id].cut_short.contains(&node);
        let mut value = self.under(is_secret, |it| {
            if let Some(item) = item {
                let elements = it.elements(node, &tested);
                it.assign(node, item, elements);
            }
            it.evaluate(body)
        });
        self.forget_assigned_in(node);
        mark(&mut value, is_secret);
        let object = self.object(Shape::Container, node);
        self.flow.heap.store(object, None, &value);
        let mut result = Value::from([Atom::Object(object)]);
        mark(&mut result, is_secret);
        result
    }

    /// A jump out of `target`, or a return. If a secret decides it, it decides what is passed over.
    fn leave(&mut self, node: NodeId, target: Option<NodeId>) {
        if !self.is_in_branch {
            return;
        }
        self.is_after_return |= target.is_none();
        let left = self.flow.tree.ancestors(node);
        for outer in left.take_while(|&it| Some(it) != target).chain(target) {
            if self.flow.contexts[self.id].cut_short.insert(outer) {
                self.flow.heap.stale.insert(self.id);
            }
        }
    }

    fn give(&mut self, value: NodeId) -> Value {
        let body = self.flow.tree.ancestors(value).last().unwrap_or(value);
        let mut value = self.evaluate(value);
        let generator = self.object(Shape::Generator, body);
        let mut result = Value::from([Atom::Object(generator)]);
        mark(&mut result, self.is_in_branch || self.is_after_return);
        self.flow.heap.write(Cell::Result(self.id), &result);
        mark(&mut value, self.is_in_branch);
        self.flow.heap.store(generator, None, &value);
        Value::new()
    }

    fn attempt(
        &mut self,
        node: NodeId,
        body: NodeId,
        caught: Option<VariableId>,
        handlers: &[NodeId],
    ) -> Value {
        let earlier = std::mem::take(&mut self.thrown);
        self.evaluate(body);
        let thrown = std::mem::replace(&mut self.thrown, earlier);
        if handlers.is_empty() {
            self.thrown.extend(&thrown);
        }
        for &handler in handlers {
            self.forget_assigned_in(node);
            if let Some(caught) = caught {
                self.assign(node, caught, thrown.clone());
            }
            self.evaluate(handler);
            self.forget_assigned_in(node);
        }
        Value::new()
    }
}

pub fn mark(value: &mut Value, is_secret: bool) {
    if is_secret {
        value.insert(Atom::Secret);
    }
}
