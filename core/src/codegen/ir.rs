//! Kernels as statements over [`Expr`]s, and the builder that writes them.

use super::expr::{Expr, Kind, Op, Range, Ty, Var};
use super::job::Place;

/// A global buffer or a shared array, by its place in `Kernel::memories`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mem(pub usize);

#[derive(Debug)]
pub(crate) struct Memory {
    pub name: &'static str,
    /// The bytes that one step of an index moves: 1, 2, 4, 8 or 16.
    pub unit: i64,
    /// The length of a shared array in units, or `None` for a pointer that the kernel is given.
    pub shared: Option<i64>,
    pub written: bool,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Ty,
    /// 1, or 2 for the halves of a loaded 16-byte vector.
    pub words: usize,
}

/// A parameter, with the argument that it is launched with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Parameter {
    Pointer(Mem, Place),
    Scalar(Var, i64),
}

/// `bytes` bytes of a memory from `index` on, aligned to their size.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub memory: Mem,
    pub index: Expr,
    pub bytes: i64,
}

#[derive(Debug)]
pub(crate) enum Stmt {
    Comment(String),
    Let {
        var: Var,
        value: Expr,
        mutable: bool,
    },
    Assign(Var, Expr),
    If(Expr, Vec<Stmt>),
    For {
        var: Var,
        start: Expr,
        end: Expr,
        step: Expr,
        unroll: i64,
        body: Vec<Stmt>,
    },
    /// Declares `var`. Where `when` is false nothing is read and `var` must not be used.
    Load {
        var: Var,
        from: Access,
        when: Expr,
    },
    /// Stores equal parts, lowest first. Parts narrower than four bytes are truncated.
    Store(Access, Vec<Expr>),
    /// Copies from global to shared memory. The data is there after the next barrier.
    Stage {
        to: Access,
        from: Access,
    },
    /// `Add`, `Min` or `Or` on an unsigned 64-bit word.
    Atomic(Op, Access, Expr),
    Barrier,
}

/// A kernel over a one-dimensional grid.
#[derive(Debug)]
pub(crate) struct Kernel {
    pub name: String,
    /// What it does, for the reader of the emitted source.
    pub notes: Vec<String>,
    pub threads: i64,
    pub blocks: i64,
    pub parameters: Vec<Parameter>,
    pub memories: Vec<Memory>,
    pub variables: Vec<Variable>,
    pub body: Vec<Stmt>,
    /// The aligned bytes that L2 fetches around each staged vector: 128, 256, or 0 for its default.
    pub prefetch_bytes: i64,
    /// Makes this a device function that returns the value, in place of a kernel.
    pub result: Option<Expr>,
}

impl Kernel {
    pub fn new(name: &str, blocks: i64, threads: i64) -> Self {
        Kernel {
            name: name.to_owned(),
            notes: Vec::new(),
            threads,
            blocks,
            parameters: Vec::new(),
            memories: Vec::new(),
            variables: Vec::new(),
            body: Vec::new(),
            prefetch_bytes: 0,
            result: None,
        }
    }

    /// A kernel for [`Kernel::for_each`] over `count` items, with enough blocks to fill any card.
    pub fn over(name: &str, count: i64) -> Self {
        Kernel::new(name, (count / 256 + 1).min(2048), 256)
    }

    pub fn thread(&self) -> Expr {
        Expr::new(Kind::Thread, Ty::U32, Range::new(0, self.threads - 1))
    }

    pub fn block(&self) -> Expr {
        Expr::new(Kind::Block, Ty::U32, Range::new(0, self.blocks - 1))
    }

    pub fn pointer(&mut self, name: &'static str, unit: i64, place: Place) -> Mem {
        self.memories.push(Memory { name, unit, shared: None, written: false });
        let memory = Mem(self.memories.len() - 1);
        self.parameters.push(Parameter::Pointer(memory, place));
        memory
    }

    pub fn shared(&mut self, name: &'static str, unit: i64, length: i64) -> Mem {
        self.memories.push(Memory { name, unit, shared: Some(length), written: false });
        Mem(self.memories.len() - 1)
    }

    /// A scalar parameter, which every launch keeps within `range`.
    pub fn scalar(&mut self, name: &str, ty: Ty, range: Range, value: i64) -> Expr {
        let var = self.variable(name, ty, 1);
        self.parameters.push(Parameter::Scalar(var, value));
        Expr::new(Kind::Word(var, 0), ty, range)
    }

    /// Declares a variable under a C identifier like `name` that nothing else in the kernel has.
    fn variable(&mut self, name: &str, ty: Ty, words: usize) -> Var {
        let stem = super::cuda::identifier(name);
        let taken = |name: &str| {
            self.variables.iter().any(|variable| variable.name == name)
                || self.memories.iter().any(|memory| memory.name == name)
        };
        let (mut name, mut suffix) = (stem.clone(), 1);
        while taken(&name) {
            suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        self.variables.push(Variable { name, ty, words });
        Var(self.variables.len() - 1)
    }

    pub fn comment(&mut self, text: impl Into<String>) {
        self.body.push(Stmt::Comment(text.into()));
    }

    /// Computes `value` once, under a name.
    pub fn bind(&mut self, name: &str, value: Expr) -> Expr {
        if matches!(*value.kind, Kind::Constant(_) | Kind::Word(..)) {
            return value;
        }
        let (var, ty, range) = (self.variable(name, value.ty, 1), value.ty, value.range);
        self.body.push(Stmt::Let { var, value, mutable: false });
        Expr::new(Kind::Word(var, 0), ty, range)
    }

    /// A variable that [`Kernel::assign`] may change, and its current value.
    pub fn mutable(&mut self, name: &str, value: Expr) -> (Var, Expr) {
        let (var, ty) = (self.variable(name, value.ty, 1), value.ty);
        self.body.push(Stmt::Let { var, value, mutable: true });
        (var, Expr::new(Kind::Word(var, 0), ty, ty.range()))
    }

    pub fn assign(&mut self, var: Var, value: Expr) {
        self.body.push(Stmt::Assign(var, value.cast(self.variables[var.0].ty)));
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.body);
        build(self);
        std::mem::replace(&mut self.body, outer)
    }

    pub fn when(&mut self, condition: Expr, build: impl FnOnce(&mut Self)) {
        match condition.value() {
            Some(0) => {}
            Some(_) => build(self),
            None => {
                let body = self.nested(build);
                self.body.push(Stmt::If(condition.cast(Ty::Bool), body));
            }
        }
    }

    fn stepping(&mut self, name: &str, bounds: [Expr; 3], unroll: i64, build: impl FnOnce(&mut Self, Expr)) {
        let [start, end, step] = bounds;
        // The counter takes one step past the end before the loop stops.
        let ty = Ty::holding((&end + &step).range.hull(start.range));
        let var = self.variable(name, ty, 1);
        let range = Range::new(start.range.low, (end.range.high - 1).max(start.range.low));
        let body = self.nested(|kernel| build(kernel, Expr::new(Kind::Word(var, 0), ty, range).narrowed()));
        let (start, end, step) = (start.cast(ty), end.cast(ty), step.cast(ty));
        self.body.push(Stmt::For { var, start, end, step, unroll, body });
    }

    /// Each thread counts from 0 to `count`.
    pub fn repeat(&mut self, name: &str, count: i64, build: impl FnOnce(&mut Self, Expr)) {
        if count == 1 {
            return build(self, 0.into());
        }
        self.stepping(name, [0.into(), count.into(), 1.into()], count.min(8), build);
    }

    /// The threads of the block share `0..count` between them.
    pub fn share(&mut self, name: &str, count: i64, build: impl FnOnce(&mut Self, Expr)) {
        self.repeat("pass", (count + self.threads - 1) / self.threads, |kernel, pass| {
            let item = kernel.bind(name, pass * kernel.threads + kernel.thread());
            kernel.when(item.lt(count), |kernel| build(kernel, item.within(0, count - 1)));
        });
    }

    /// The threads of the grid share `begin..end` between them.
    pub fn for_each(&mut self, name: &str, begin: Expr, end: Expr, build: impl FnOnce(&mut Self, Expr)) {
        let start = begin + (self.block() * self.threads + self.thread());
        self.stepping(name, [start, end, (self.blocks * self.threads).into()], 1, build);
    }

    /// One unit of `memory`.
    pub fn at(&self, memory: Mem, index: impl Into<Expr>) -> Access {
        self.vector(memory, index, 1)
    }

    /// `units` consecutive units of `memory`.
    pub fn vector(&self, memory: Mem, index: impl Into<Expr>, units: i64) -> Access {
        Access { memory, index: index.into(), bytes: units * self.memories[memory.0].unit }
    }

    /// Loads where `when` holds, and returns the parts of the value: two for 16 bytes, else one.
    pub fn load_if(&mut self, name: &str, from: Access, when: Expr) -> Vec<Expr> {
        let (ty, words) = if from.bytes < 8 { (Ty::U32, 1) } else { (Ty::U64, from.bytes as usize / 8) };
        let range = Range::new(0, (1i128 << (8 * from.bytes.min(8))) - 1);
        let var = self.variable(name, ty, words);
        self.body.push(Stmt::Load { var, from, when });
        (0..words).map(|word| Expr::new(Kind::Word(var, word), ty, range)).collect()
    }

    pub fn load(&mut self, name: &str, from: Access) -> Vec<Expr> {
        self.load_if(name, from, Expr::truth(true))
    }

    /// Loads at most eight bytes.
    pub fn load_word(&mut self, name: &str, from: Access) -> Expr {
        self.load(name, from).swap_remove(0)
    }

    pub fn store(&mut self, to: Access, parts: Vec<Expr>) {
        self.memories[to.memory.0].written = true;
        let ty = if to.bytes / parts.len() as i64 == 8 { Ty::U64 } else { Ty::U32 };
        self.body.push(Stmt::Store(to, parts.iter().map(|part| part.cast(ty)).collect()));
    }

    pub fn stage(&mut self, to: Access, from: Access) {
        self.body.push(Stmt::Stage { to, from });
    }

    pub fn atomic(&mut self, op: Op, to: Access, value: Expr) {
        self.memories[to.memory.0].written = true;
        self.body.push(Stmt::Atomic(op, to, value.cast(Ty::U64)));
    }

    pub fn barrier(&mut self) {
        self.body.push(Stmt::Barrier);
    }
}
