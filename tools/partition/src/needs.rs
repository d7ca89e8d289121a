//! Finds what the public run must compute: all that a message to the host depends on.

use rustc_hash::FxHashSet;

use crate::flow::heap::{Atom, Cell, ObjectId, Shape, Value, objects};
use crate::flow::{ContextId, Edge, Effect, Facts, Flow, How, Read, Slot};
use crate::plan::{Plan, Side};
use crate::program::{Kind, NodeId, Role};
use crate::sides::Sides;
use crate::uses::defining_unit;

/// Who can tell whether a node has run.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Audience {
    Nobody,
    ItsFunction,
    Callers,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum Need<'p> {
    Cell(Cell),
    Assignment(ContextId, NodeId),
    /// With None, every field.
    Field(ObjectId, Option<&'p str>),
    /// Some field or other.
    Part(ObjectId),
    /// All that it holds.
    Deep(ObjectId),
    /// The context has an effect that matters to its callers.
    Effect(ContextId),
    Node(ContextId, NodeId),
}

struct Needs<'a, 'p> {
    flow: &'a Flow<'p>,
    sides: &'a Sides<'a>,
    plan: &'a Plan,
    found: FxHashSet<Need<'p>>,
    id: ContextId,
    /// Within a `try` whose handlers matter, so that whatever can fail does too.
    is_tried: bool,
}

/// The nodes that must run, in any context.
pub fn kept(flow: &Flow<'_>, sides: &Sides<'_>, plan: &Plan) -> FxHashSet<NodeId> {
    let mut needs = Needs {
        flow,
        sides,
        plan,
        found: FxHashSet::default(),
        id: 0,
        is_tried: false,
    };
    needs.add_messages();
    let mut known = usize::MAX;
    while std::mem::replace(&mut known, needs.found.len()) != needs.found.len() {
        // Needs flow from callers down, and effects from callees up.
        for &id in sides.inside.iter().chain(sides.inside.iter().rev()) {
            needs.walk_context(id);
        }
    }
    let nodes = needs.found.into_iter().filter_map(|need| match need {
        Need::Node(_, node) => Some(node),
        _ => None,
    });
    nodes.collect()
}

impl<'a, 'p> Needs<'a, 'p> {
    /// What entries and steps give back, which includes their arguments.
    fn add_messages(&mut self) {
        let flow = self.flow;
        let mut cells = Vec::new();
        for &id in &self.sides.entries {
            let function = flow.function(id).map(|it| &flow.tree.program.functions[it]);
            for parameter in function.iter().flat_map(|it| &it.parameters) {
                self.need_deep(flow.heap.peek(Cell::Argument(id, parameter.variable)));
            }
            cells.push(Cell::Result(id));
        }
        // The host may hold any of these, and ask for a member at any time.
        let all = flow.heap.objects.iter().enumerate();
        let handles = all.filter(|(_, it)| it.is_opaque && it.shape.is_users());
        self.need_deep(&handles.map(|(id, _)| Atom::Object(id)).collect());
        let exports = self.plan.units.iter().flat_map(|it| &it.exports);
        cells.extend(exports.map(|&it| Cell::Variable(None, it)));
        for cell in cells {
            self.found.insert(Need::Cell(cell));
            self.need_deep(flow.heap.peek(cell));
        }
    }

    fn need_deep(&mut self, value: &Value) {
        let mut pending: Vec<_> = objects(value).collect();
        while let Some(id) = pending.pop() {
            if !self.found.insert(Need::Deep(id)) {
                continue;
            }
            let object = &self.flow.heap.objects[id];
            // The host gets a handle, and can read only these fields of it.
            let is_shown = |name: Option<&str>| {
                !object.is_opaque || name.is_some_and(|it| self.plan.members.contains(it))
            };
            self.found
                .extend((!object.is_opaque).then_some(Need::Field(id, None)));
            self.found.insert(Need::Part(id));
            for (&name, value) in object.fields.iter().filter(|it| is_shown(*it.0)) {
                self.found.insert(Need::Field(id, name));
                pending.extend(objects(value));
            }
        }
    }

    fn need_field(&mut self, value: &Value, field: Option<&'p str>) {
        for object in objects(value) {
            self.found
                .extend([Need::Part(object), Need::Field(object, field)]);
            if let Shape::Instance(class) = self.flow.heap.objects[object].shape {
                self.found
                    .extend([Need::Part(class), Need::Field(class, field)]);
            }
        }
    }

    fn has(&self, need: Need<'p>) -> bool {
        self.found.contains(&need)
    }

    fn is_needed(&self, object: ObjectId, field: Option<&'p str>) -> bool {
        match field {
            None => self.has(Need::Part(object)),
            Some(_) => self.has(Need::Field(object, None)) || self.has(Need::Field(object, field)),
        }
    }

    fn facts(&self, node: NodeId) -> &'a Facts<'p> {
        &self.flow.contexts[self.id].facts[&node]
    }

    fn walk_context(&mut self, id: ContextId) {
        let program = self.flow.tree.program;
        self.id = id;
        let matters = match self.flow.function(id) {
            Some(function) => self.walk(program.functions[function].body, false),
            None => {
                let unit = &program.units[id];
                let decorators = &unit.decorators[self.plan.units[id].host_decorators..];
                self.walk_all(decorators, true);
                self.walk(unit.body, false)
            }
        };
        if matters == Audience::Callers {
            self.found.insert(Need::Effect(id));
        }
    }

    fn walk_all(&mut self, nodes: &[NodeId], is_needed: bool) -> Audience {
        let each = nodes.iter().rev().map(|&node| self.walk(node, is_needed));
        each.max().unwrap_or(Audience::Nobody)
    }

    fn walk_deep(&mut self, nodes: &[NodeId], is_needed: bool) -> Audience {
        for &node in nodes.iter().filter(|_| is_needed) {
            self.need_deep(&self.facts(node).value);
        }
        self.walk_all(nodes, is_needed)
    }

    /// `is_needed` says whether its value is.
    fn walk(&mut self, node: NodeId, is_needed: bool) -> Audience {
        let (kind, facts) = (self.flow.tree.kind(node), self.facts(node));
        let can_fail = matches!(
            kind,
            Kind::Operation { .. } | Kind::Get { .. } | Kind::Call { .. }
        );
        let is_tried = self.is_tried && can_fail && !self.flow.heap.is_secret(&facts.value);
        let own = self.own_effect(node, facts).max(local_if(is_tried));
        let is_needed = is_needed || is_tried;
        if is_needed {
            self.need_inputs(facts);
        }
        let matters = own.max(self.walk_children(node, is_needed, own > Audience::Nobody));
        if is_needed || matters > Audience::Nobody {
            self.found.insert(Need::Node(self.id, node));
        }
        matters
    }

    fn need_inputs(&mut self, facts: &Facts<'p>) {
        for read in &facts.reads {
            self.found.insert(match *read {
                Read::Cell(cell) => Need::Cell(cell),
                Read::Assignment(node) => Need::Assignment(self.id, node),
            });
        }
        for edge in self.sides.callees(self.flow, facts) {
            self.found.insert(Need::Cell(Cell::Result(edge.callee)));
            if edge.how == How::Implicit {
                self.need_deep(self.flow.heap.peek(Cell::Result(edge.callee)));
            }
        }
    }

    fn own_effect(&self, node: NodeId, facts: &Facts<'p>) -> Audience {
        let flow = self.flow;
        let writes = facts.writes.iter().any(|&(object, slot)| match slot {
            Slot::Field(field) => self.is_needed(object, Some(field)),
            Slot::Element | Slot::Whole => self.is_needed(object, None),
        });
        let mut globals = facts.assigns.iter().map(|&it| Cell::Variable(None, it));
        let callees = self.sides.callees(flow, facts);
        if writes
            || self.may_cross(node, facts)
            || globals.any(|cell| self.has(Need::Cell(cell)))
            || callees.iter().any(|it| self.has(Need::Effect(it.callee)))
        {
            return Audience::Callers;
        }
        let is_result_needed = self.has(Need::Cell(Cell::Result(self.id)));
        match *flow.tree.kind(node) {
            Kind::Assign { variable, .. } => {
                let cell = flow.cell(self.id, variable);
                match self.has(Need::Cell(cell)) {
                    true if cell != Cell::Variable(Some(self.id), variable) => Audience::Callers,
                    is_read => local_if(is_read || self.has(Need::Assignment(self.id, node))),
                }
            }
            Kind::Jump { target } => local_if(self.has(Need::Node(self.id, target))),
            Kind::Return { .. } | Kind::Yield { .. } => {
                let ends_effects = self.has(Need::Effect(self.id)) && !facts.is_controlled;
                local_if(is_result_needed || ends_effects)
            }
            // A neutral function's check of a secret is taken to pass.
            Kind::Raise { .. } => {
                let is_public = !facts.is_controlled && !flow.contexts[self.id].key.is_controlled;
                let is_trusted = self.plan.units[flow.unit(self.id)].side == Side::Enclave;
                if is_public || is_trusted {
                    Audience::Callers
                } else {
                    local_if(self.is_tried)
                }
            }
            _ => Audience::Nobody,
        }
    }

    fn may_cross(&self, node: NodeId, facts: &Facts<'p>) -> bool {
        let is_hosts = |atom: &Atom| {
            defining_unit(self.flow, *atom).is_some_and(|it| self.plan.units[it].side == Side::Host)
        };
        let is_proxy = match self.flow.tree.kind(node) {
            Kind::Get { object, .. } | Kind::Set { object, .. } => {
                self.facts(*object).value.iter().any(is_hosts)
            }
            _ => false,
        };
        let is_hosts = |edge: &Edge| edge.is_call() && self.sides.is_hosts(self.flow, edge.callee);
        is_proxy
            || facts.effects.iter().any(|it| *it != Effect::Source)
            || facts.calls.iter().any(is_hosts)
    }

    fn walk_children(&mut self, node: NodeId, is_needed: bool, acts: bool) -> Audience {
        let (tree, runs) = (self.flow.tree, is_needed || acts);
        match tree.kind(node) {
            Kind::Container { entries } => {
                let made = objects(&self.facts(node).value).next();
                let mut matters = Audience::Nobody;
                for entry in entries {
                    let is_read = made.is_some_and(|it| self.is_needed(it, entry.name.as_deref()));
                    if entry.is_spread && is_read {
                        self.need_field(&self.facts(entry.value).value, None);
                    }
                    matters = matters.max(self.walk(entry.value, is_needed && is_read));
                }
                matters
            }
            Kind::Get { object, field, .. } => {
                if runs {
                    self.need_field(&self.facts(*object).value, field.as_deref());
                }
                self.walk_all(&tree.children(node), runs)
            }
            Kind::Operation { operands, .. } => self.walk_deep(operands, runs),
            Kind::Set { .. } if self.may_cross(node, self.facts(node)) => {
                self.walk_deep(&tree.children(node), true)
            }
            Kind::Call { callee, .. } => self.walk_call(node, *callee, runs),
            Kind::Block { items } => {
                let (rest, last) = items.split_at(items.len().saturating_sub(1));
                self.walk_all(last, is_needed)
                    .max(self.walk_all(rest, false))
            }
            Kind::Branch { test, arms } => {
                let matters = self.walk_all(arms, is_needed);
                let decides = is_needed || matters > Audience::Nobody;
                if decides {
                    self.need_field(&self.facts(*test).value, None);
                }
                matters.max(self.walk(*test, decides))
            }
            &Kind::Loop { test, body, .. } => {
                let matters = self.walk(body, is_needed);
                let decides = runs || matters > Audience::Nobody;
                if decides {
                    self.need_field(&self.facts(test).value, None);
                    self.need_inputs(self.facts(node));
                }
                matters.max(self.walk(test, decides))
            }
            Kind::Return { value } | Kind::Yield { value } => {
                self.walk(*value, self.has(Need::Cell(Cell::Result(self.id))))
            }
            Kind::Raise { value } => self.walk_deep(&[*value], acts),
            Kind::Try { body, handlers, .. } => {
                let matters = self.walk_all(handlers, false);
                let before = self.is_tried;
                self.is_tried |= matters > Audience::Nobody;
                let body = self.walk(*body, false);
                self.is_tried = before;
                matters.max(body)
            }
            _ => self.walk_all(&tree.children(node), runs),
        }
    }

    fn walk_call(&mut self, node: NodeId, callee: NodeId, runs: bool) -> Audience {
        let (tree, facts) = (self.flow.tree, self.facts(node));
        let arguments = &tree.children(node)[1..];
        let edges = self.sides.callees(self.flow, facts);
        // What these are given is never read in the public world.
        let mut roles = self
            .flow
            .libraries_in(&self.facts(callee).value)
            .map(|it| tree.role(it));
        if roles.any(|it| matches!(it, Role::Source | Role::Release)) {
            return self.walk_all(arguments, false).max(self.walk(callee, true));
        }
        let is_users = |edge: &&Edge| matches!(edge.how, How::Direct(_));
        if edges.is_empty() || !edges.iter().all(is_users) || self.may_cross(node, facts) {
            if let (Kind::Get { object, .. }, true) = (tree.kind(callee), runs) {
                self.need_deep(&self.facts(*object).value);
            }
            return self
                .walk_deep(arguments, runs)
                .max(self.walk_deep(&[callee], runs));
        }
        let mut matters = self.walk(callee, runs);
        for &argument in arguments {
            let is_read = edges.iter().any(|edge| {
                let How::Direct(sources) = &edge.how else {
                    return false;
                };
                let mut takers = sources.iter().filter(|it| it.1 == argument);
                takers.any(|&(variable, _)| {
                    self.has(Need::Cell(Cell::Argument(edge.callee, variable)))
                        || self.has(Need::Cell(Cell::Variable(Some(edge.callee), variable)))
                })
            });
            let is_spread = matches!(tree.kind(node), Kind::Call { arguments, .. }
                if arguments.iter().any(|it| it.value == argument && it.is_spread));
            if is_spread && runs {
                self.need_field(&self.facts(argument).value, None);
            }
            matters = matters.max(self.walk(argument, runs && (is_read || is_spread)));
        }
        matters
    }
}

fn local_if(matters: bool) -> Audience {
    if matters {
        Audience::ItsFunction
    } else {
        Audience::Nobody
    }
}
