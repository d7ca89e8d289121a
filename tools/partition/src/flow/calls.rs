//! Calls of the user's own functions.

use super::evaluate::{Evaluation, mark};
use super::heap::{Atom, Cell, Closure, Shape, Value, closures, objects};
use super::{ContextId, Edge, Effect, How, Key};
use crate::program::{Kind, NodeId, Program, VariableId};

#[derive(Clone)]
pub struct Argument<'p> {
    pub name: Option<&'p str>,
    /// The elements, if it is spread.
    pub value: Value,
    pub is_spread: bool,
    node: Option<NodeId>,
}

impl Argument<'_> {
    pub fn of(value: Value) -> Self {
        Self {
            name: None,
            value,
            is_spread: false,
            node: None,
        }
    }
}

impl<'p> Evaluation<'_, 'p> {
    pub fn evaluate_call(&mut self, node: NodeId) -> Value {
        let tree = self.flow.tree;
        let &Kind::Call {
            callee: callee_node,
            ref arguments,
            is_new,
        } = tree.kind(node)
        else {
            unreachable!("the caller has matched it")
        };
        let mut callee = self.evaluate(callee_node);
        let arguments: Vec<_> = (arguments.iter())
            .map(|entry| {
                let mut value = self.evaluate(entry.value);
                if entry.is_spread {
                    value = self.elements(node, &value);
                }
                Argument {
                    name: entry.name.as_deref(),
                    value,
                    is_spread: entry.is_spread,
                    node: Some(entry.value),
                }
            })
            .collect();

        let mut result = Value::new();
        if let Kind::Get { object, field, .. } = tree.kind(callee_node) {
            let receiver = self.note(*object).value.clone();
            if let Some(name) = field {
                result = self.call_method(node, (&receiver, name), &mut callee, &arguments);
            }
            callee = with_receivers(tree.program, callee, &receiver);
        } else if is_new && closures(&callee).next().is_some() {
            result.insert(Atom::Object(self.object(Shape::Container, node)));
            callee = with_receivers(tree.program, callee, &result);
        }
        if callee.is_empty() && !matches!(tree.kind(callee_node), Kind::Get { field: Some(_), .. })
        {
            self.note(node).effects.insert(Effect::Blind);
        }
        result.extend(self.call(node, &callee, &arguments));
        if self.note(node).effects.contains(&Effect::Blind) {
            result.extend(self.call_as_observed(node, &arguments));
        }
        result
    }

    fn call_as_observed(&mut self, node: NodeId, arguments: &[Argument<'p>]) -> Value {
        let caller = self.flow.tree.function[node];
        let seen = self.flow.premises.calls.get(&caller).cloned();
        let callees = seen.into_iter().flatten();
        let callees: Value =
            (callees.flat_map(|it| self.flow.heap.read(Cell::Closures(it)))).collect();
        self.call(node, &callees, arguments)
    }

    pub fn call(&mut self, node: NodeId, callee: &Value, arguments: &[Argument<'p>]) -> Value {
        let is_secret = callee.contains(&Atom::Secret);
        let mut result = Value::new();
        mark(&mut result, is_secret);
        for &atom in callee {
            result.extend(self.under(is_secret, |it| match atom {
                Atom::Closure(closure) => it.enter(node, closure, arguments, None),
                Atom::Library(library) => it.call_library(node, library, arguments),
                Atom::Object(object) => match it.flow.heap.objects[object].shape {
                    Shape::Class => Value::from([it.construct(node, object, arguments)]),
                    _ => it.call_object(node, object, arguments),
                },
                Atom::Secret | Atom::Module(_) => Value::new(),
            }));
        }
        result
    }

    /// Calls each function among `callees`, with `given` for every parameter.
    pub fn call_back(&mut self, node: NodeId, callees: &Value, given: &Value, how: How) -> Value {
        let arguments = [Argument {
            is_spread: true,
            ..Argument::of(given.clone())
        }];
        let each = closures(callees).map(|it| self.enter(node, it, &arguments, Some(how.clone())));
        each.flatten().collect()
    }

    /// Whether the functions that are made here get probes.
    pub fn is_probed(&self) -> bool {
        let key = &self.flow.contexts[self.id].key;
        key.is_probe || key.closure.is_none()
    }

    pub fn probe(&mut self, node: NodeId, closure: Closure) {
        let function = &self.flow.tree.program.functions[closure.function];
        let is_unbound_method = closure.receiver.is_none()
            && (self.flow.tree.parent[node])
                .is_some_and(|it| matches!(self.flow.tree.kind(it), Kind::Class { .. }));
        if !self.is_probed() || is_unbound_method {
            return;
        }
        let callee = self.flow.context(Key {
            closure: Some(closure),
            unit: self.flow.tree.unit_of(closure.function),
            is_probe: true,
            has_secret_arguments: false,
            is_controlled: false,
            sites: vec![function.body],
            secret_arguments: Vec::new(),
        });
        let heap = &mut self.flow.heap;
        for (position, parameter) in function.parameters.iter().enumerate() {
            let data = heap.object(Shape::Foreign, (function.body, position + 1), callee);
            let data = Value::from([Atom::Object(data)]);
            heap.write(Cell::Argument(callee, parameter.variable), &data);
        }
        if let (Some(variable), Some(receiver)) = (function.receiver, closure.receiver) {
            let receiver = Value::from([Atom::Object(receiver)]);
            heap.write(Cell::Argument(callee, variable), &receiver);
        }
        let how = How::Probe;
        self.note(node).calls.push(Edge { callee, how });
    }

    fn enter(
        &mut self,
        node: NodeId,
        closure: Closure,
        arguments: &[Argument<'p>],
        how: Option<How>,
    ) -> Value {
        let (mut given, mut sources) = self.match_arguments(node, closure, arguments);
        let function = &self.flow.tree.program.functions[closure.function];
        if let (Some(variable), Some(receiver)) = (function.receiver, closure.receiver) {
            given.push((variable, Value::from([Atom::Object(receiver)])));
            sources.retain(|(other, _)| *other != variable);
        }
        for (variable, value) in &mut given {
            mark(value, self.flow.premises.secrets.contains(variable));
        }
        self.flow.work += given.iter().map(|it| 4 + it.1.len()).sum::<usize>();
        let is_later = how == Some(How::ByHost);
        // Any library may call an instance's methods, which are too many to follow for each.
        let is_guess = how.is_some()
            && closure.receiver.is_some()
            && matches!(self.flow.tree.kind(node), Kind::Call { .. });
        let site = (!is_guess).then_some(node);
        let callee = self.callee_context(site, closure, &given, !is_later && self.is_controlled());
        for (variable, value) in &given {
            (self.flow.heap).write(Cell::Argument(callee, *variable), value);
        }
        let how = how.unwrap_or(How::Direct(sources));
        self.note(node).calls.push(Edge { callee, how });
        if is_later {
            return Value::new();
        }
        let thrown = self.flow.heap.read(Cell::Thrown(callee));
        self.thrown.extend(thrown);
        self.flow.heap.read(Cell::Result(callee))
    }

    fn callee_context(
        &mut self,
        site: Option<NodeId>,
        closure: Closure,
        given: &[(VariableId, Value)],
        is_controlled: bool,
    ) -> ContextId {
        let mut sites = self.flow.contexts[self.id].key.sites.clone();
        // A recursion comes back to the context that it had.
        let earlier = sites
            .iter()
            .position(|&it| site.is_none_or(|site| it == site));
        sites.truncate(earlier.unwrap_or(sites.len()));
        sites.extend(site);
        sites.drain(..sites.len().saturating_sub(self.flow.depth));
        let secret_arguments: Vec<_> =
            (given.iter().map(|it| self.flow.heap.test(&it.1))).collect();
        self.flow.context(Key {
            closure: Some(Closure {
                receiver: None,
                ..closure
            }),
            unit: self.flow.tree.unit_of(closure.function),
            is_probe: false,
            has_secret_arguments: secret_arguments.contains(&true),
            is_controlled,
            sites,
            secret_arguments,
        })
    }

    /// Each parameter's value, and the nodes that give them.
    #[expect(clippy::type_complexity, reason = "two plain lists")]
    fn match_arguments(
        &mut self,
        node: NodeId,
        closure: Closure,
        arguments: &[Argument<'p>],
    ) -> (Vec<(VariableId, Value)>, Vec<(VariableId, NodeId)>) {
        let tree = self.flow.tree;
        let parameters = &tree.program.functions[closure.function].parameters;
        let mut given: Vec<_> = (parameters.iter().map(|it| (it.variable, Value::new()))).collect();
        let mut sources = Vec::new();
        let rests = || (0..parameters.len()).filter(|&it| parameters[it].is_rest);
        let positional = rests().next().unwrap_or(parameters.len());
        let (mut position, mut is_vague) = (0, false);
        for argument in arguments {
            is_vague |= argument.is_spread;
            let named =
                |it: &crate::program::Parameter| Some(tree.name(it.variable)) == argument.name;
            let exact = match argument.name {
                Some(_) => parameters.iter().position(named),
                None => Some(position).filter(|&it| it < positional),
            };
            let takers: Vec<_> = match exact {
                _ if is_vague && argument.name.is_none() => {
                    (position.min(positional)..parameters.len()).collect()
                }
                Some(exact) => vec![exact],
                None => rests().collect(),
            };
            position += usize::from(argument.name.is_none() && !is_vague);
            for taker in takers {
                let (variable, value) = &mut given[taker];
                sources.extend(argument.node.map(|node| (*variable, node)));
                if parameters[taker].is_rest {
                    let heap = &mut self.flow.heap;
                    let rest = heap.object(Shape::Container, (node, taker + 1), self.id);
                    heap.store(rest, None, &argument.value);
                    value.insert(Atom::Object(rest));
                } else {
                    value.extend(&argument.value);
                }
            }
        }
        (given, sources)
    }
}

/// A function that is called as a field of an object gets that as its receiver.
fn with_receivers(program: &Program, callee: Value, receivers: &Value) -> Value {
    let wants_one =
        |it: &Closure| it.receiver.is_none() && program.functions[it.function].receiver.is_some();
    let bound = |atom| match atom {
        Atom::Closure(closure) if wants_one(&closure) && objects(receivers).count() > 0 => {
            let with = |receiver| Closure {
                receiver: Some(receiver),
                ..closure
            };
            objects(receivers).map(with).map(Atom::Closure).collect()
        }
        other => vec![other],
    };
    callee.into_iter().flat_map(bound).collect()
}
