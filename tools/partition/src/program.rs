//! A script as its front end describes it, in JSON. Names are already resolved.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// An index into [`Program::files`].
pub type FileId = usize;
/// An index into [`Program::variables`].
pub type VariableId = usize;
/// An index into [`Program::functions`].
pub type FunctionId = usize;
/// An index into [`Program::units`].
pub type UnitId = usize;
/// An index into [`Program::nodes`].
pub type NodeId = usize;

/// The user's own modules. Dependencies and the standard library are only named, as libraries.
#[derive(Deserialize)]
pub struct Program {
    /// The first is the script that is run.
    pub files: Vec<File>,
    /// With the front end's temporaries.
    pub variables: Vec<Variable>,
    /// With methods and lambdas.
    pub functions: Vec<Function>,
    /// In the order of each file.
    pub units: Vec<Unit>,
    /// Each belongs to one parent, function or unit.
    pub nodes: Vec<Node>,
    /// By dotted name. The longest prefix decides, and a name that has none is [`Role::Pure`].
    pub libraries: BTreeMap<String, Role>,
    /// The library methods that change their receiver, and the functions that change their first
    /// argument. So does any whose result is dropped.
    pub mutators: BTreeSet<String>,
    /// The library methods that give a new container, and never one of their receiver's elements.
    pub copiers: BTreeSet<String>,
}

/// One module.
#[derive(Deserialize)]
pub struct File {
    /// From the script's folder.
    pub path: String,
    /// What other modules find in it.
    pub exports: BTreeMap<String, VariableId>,
}

/// What a part of a library is to an enclave.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The enclave has a copy.
    Pure,
    /// Likewise, and it gives only a number, a truth or a text.
    Scalar,
    /// Likewise, but it gives something else each time, which may be secret there.
    Random,
    /// It makes a secret.
    Source,
    /// It is `declassify`.
    Release,
    /// It stays with the host, and trusted code reaches it through a proxy.
    Host,
    /// Trusted code cannot use it.
    Missing {
        /// Such as "it has native code".
        because: String,
    },
}

/// A name that holds a value.
#[derive(Deserialize)]
pub struct Variable {
    /// Empty for a temporary.
    pub name: String,
    /// Where it lives.
    pub scope: Scope,
}

/// In JSON, `{"module": 0}`, `{"function": 0}` or `"unit"`.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// A global.
    Module(FileId),
    /// A parameter or a local.
    Function(FunctionId),
    /// Local to one top-level statement.
    Unit,
}

/// A function's definition.
#[derive(Deserialize)]
pub struct Function {
    /// Such as `Vault.sign`. Traces know it by this and its file, so it holds no line number.
    pub name: String,
    /// `self` or `this`, which is not among the parameters.
    pub receiver: Option<VariableId>,
    /// Default values are assignments at the start of the body.
    pub parameters: Vec<Parameter>,
    /// A block.
    pub body: NodeId,
    /// Such a function cannot be trusted at the top level.
    #[serde(default)]
    pub is_async: bool,
}

/// A keyword argument finds it by its variable's name.
#[derive(Deserialize)]
pub struct Parameter {
    /// A temporary, for a pattern.
    pub variable: VariableId,
    /// Whether it gathers the arguments that no other takes.
    #[serde(default)]
    pub is_rest: bool,
}

/// A top-level statement: what is placed as a whole.
#[derive(Deserialize)]
pub struct Unit {
    /// Its module.
    pub file: FileId,
    /// See the type.
    pub kind: UnitKind,
    /// For a definition, the assignment of a function or a class.
    pub body: NodeId,
    /// Of a definition, outermost first.
    #[serde(default)]
    pub decorators: Vec<NodeId>,
}

/// What a top-level statement is for.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum UnitKind {
    /// An import or export. It only binds names, so a secret that it passes on is not touched.
    Link,
    /// A function or a class.
    Definition,
    /// Anything else.
    Statement,
}

/// A statement or an expression.
#[derive(Deserialize)]
pub struct Node {
    /// From 1.
    pub line: usize,
    /// In bytes from 1, or 0 if it is not known.
    #[serde(default)]
    pub column: usize,
    /// What the front end can do with its source, if it has any of its own.
    #[serde(default)]
    pub form: Form,
    /// In JSON, its fields are the node's own, beside `"kind"`.
    #[serde(flatten)]
    pub kind: Kind,
}

/// Only statements and expressions are skipped or become regions.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// It cannot be replaced by itself.
    #[default]
    Part,
    /// It can be wrapped in a function, or replaced by a value.
    Expression,
    /// It can be wrapped in `try`, or replaced by other statements. Its value is dropped.
    Statement,
}

/// Children are evaluated in the order of the fields.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Kind {
    /// A literal. `is_literal` is false for what stands for no data, such as `None`.
    Constant {
        #[serde(default)]
        is_literal: bool,
    },
    /// Reads a variable.
    Variable { variable: VariableId },
    /// One of the user's modules, whose fields are its exports.
    Module { file: FileId },
    /// An imported library, or a built-in name.
    Library { name: String },
    /// An operator, a formatted string or a slice: a new value that depends on all its operands.
    /// It can call the members that `methods` names, or without that all implicit ones.
    Operation {
        operands: Vec<NodeId>,
        methods: Option<Vec<String>>,
    },
    /// A new list, map or object. Positions are fields too, named "0", "1" and so on.
    Container { entries: Vec<Entry> },
    /// Reads a field, or with `index` any element.
    Get {
        object: NodeId,
        field: Option<String>,
        index: Option<NodeId>,
    },
    /// Writes or deletes one, and has `value` as its value.
    Set {
        object: NodeId,
        field: Option<String>,
        index: Option<NodeId>,
        value: NodeId,
    },
    /// Writes a variable, and has `value` as its value.
    Assign { variable: VariableId, value: NodeId },
    /// A call, of a method if `callee` is a `get`. `is_new` makes a receiver for a plain function.
    Call {
        callee: NodeId,
        arguments: Vec<Entry>,
        #[serde(default)]
        is_new: bool,
    },
    /// A function's closure.
    Function { function: FunctionId },
    /// A class, whose initializer is the member named `new`.
    Class {
        name: String,
        bases: Vec<NodeId>,
        members: Vec<Member>,
    },
    /// Has the value of its last item.
    Block { items: Vec<NodeId> },
    /// `if`, `switch`, `?:`, `and` or `or`: `test` decides which arms run, and each can be its value.
    Branch { test: NodeId, arms: Vec<NodeId> },
    /// Runs `body` while `test` holds, or with `item` for each element of `test`. Its value is a new
    /// container of the body's values, as that of a comprehension is.
    Loop {
        test: NodeId,
        item: Option<VariableId>,
        body: NodeId,
    },
    /// `break` or `continue`, out of `target`.
    Jump { target: NodeId },
    /// Ends the function.
    Return { value: NodeId },
    /// Adds to what a generator gives.
    Yield { value: NodeId },
    /// Throws. An assertion is not one: it is an operation.
    Raise { value: NodeId },
    /// `caught` gets what `body` throws, and then `handlers` run. `finally` follows it in a block.
    Try {
        body: NodeId,
        caught: Option<VariableId>,
        handlers: Vec<NodeId>,
    },
}

/// An argument, or an element of a container.
#[derive(Deserialize)]
pub struct Entry {
    /// Its keyword, or its field. A computed key is an entry of its own, and neither has a name.
    pub name: Option<String>,
    /// See above.
    pub value: NodeId,
    /// Whether its elements are meant.
    #[serde(default)]
    pub is_spread: bool,
}

/// What a class defines.
#[derive(Deserialize)]
pub struct Member {
    /// Its field.
    pub name: String,
    /// Usually a function.
    pub value: NodeId,
    /// How it comes to be called.
    #[serde(default)]
    pub trigger: Trigger,
}

/// What calls a member.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// A call.
    #[default]
    Call,
    /// Reading or writing its field.
    Access,
    /// Operators, loops and libraries, as with `__add__` or `toString`.
    Implicit,
}

/// One line of a trace: what a real run has shown. Functions are `PATH:NAME`, and the top level of a
/// file is `PATH:`.
#[derive(Deserialize)]
pub struct Observation {
    /// The nearest of the user's functions on the stack.
    pub caller: String,
    /// The function that began.
    pub callee: String,
    /// Its parameters that held a secret.
    #[serde(default)]
    pub secrets: Vec<String>,
}
