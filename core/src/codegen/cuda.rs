//! Prints a kernel as CUDA C++ that needs no header.

use std::cell::Cell;

use super::expr::{Expr, Kind, Op, Ty, Var};
use super::ir::{Access, Kernel, Parameter, Stmt};

const STAGE_HELPERS: &str = r#"// Copies from global to shared memory, past the registers where the card can.
template <class T>
__device__ __forceinline__ void stage(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  const unsigned address = (unsigned)__cvta_generic_to_shared(to);
  if constexpr (sizeof(T) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
  else if constexpr (sizeof(T) >= 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(sizeof(T)));
  else
#endif
    *to = *from;
}

__device__ __forceinline__ void wait_for_tile() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}
"#;

const WRAPPING_HELPERS: &str = r#"// Single 32-bit instructions. A compiler may widen plain arithmetic in a loop, and so hide a wrap.
template <class T> __device__ T add32(T a, T b) { asm("add.s32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
template <class T> __device__ T sub32(T a, T b) { asm("sub.s32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
template <class T> __device__ T mul32(T a, T b) { asm("mul.lo.s32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
template <class T> __device__ T shl32(T a, T b) { asm("shl.b32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }

"#;

/// Names that a user's variable may have and a kernel's may not.
const RESERVED: &str = "alignas alignof and asm auto bitand bitor bool break case catch char class compl concept \
    const constexpr continue decltype default delete do double else enum explicit export extern false float for \
    friend goto if inline int long max min mutable namespace new noexcept not nullptr operator or private \
    protected public register requires return short signed sizeof stage add32 sub32 mul32 shl32 static struct switch template this throw \
    src dst results buffer true try typedef typeid typename union unsigned using virtual void volatile while xor blockDim blockIdx \
    gridDim threadIdx warpSize NULL linux unix";

/// A C identifier that resembles `name`.
pub(crate) fn identifier(name: &str) -> String {
    let parts: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|s| !s.is_empty()).collect();
    let joined = parts.join("_");
    if !joined.starts_with(|c: char| c.is_ascii_alphabetic()) {
        format!("v{joined}")
    } else if RESERVED.split_whitespace().any(|word| word == joined) {
        joined + "_value"
    } else {
        joined
    }
}

/// `text` as one line comment. A line break or a final backslash would let it change the code.
fn comment(text: &str) -> String {
    format!("// {}", text.replace(|c: char| c.is_control() || c == '\\', " ").trim_end())
}

/// Prunes `kernel` and gives its source, with the helpers that it calls.
pub(crate) fn emit(kernel: &mut Kernel) -> String {
    kernel.prune();
    let kernel = &*kernel;
    let mut printer = Printer { kernel, text: String::new(), depth: 1, wraps: Cell::new(false) };
    for memory in &kernel.memories {
        if let Some(length) = memory.shared {
            printer.line(&format!(
                "__shared__ __align__(128) {} {}[{length}];",
                cell(memory.unit),
                memory.name
            ));
        }
    }
    printer.statements(&kernel.body);
    let mut text = if printer.wraps.get() { WRAPPING_HELPERS.to_owned() } else { String::new() };
    if kernel.memories.iter().any(|memory| memory.shared.is_some()) {
        let hint = if kernel.prefetch_bytes == 0 {
            String::new()
        } else {
            format!(".L2::{}B", kernel.prefetch_bytes)
        };
        text += &(STAGE_HELPERS.replace("shared.global", &format!("shared.global{hint}")) + "\n");
    }
    for note in &kernel.notes {
        text += &(comment(note) + "\n");
    }
    let Kernel { name, blocks, threads, .. } = kernel;
    let parameters: Vec<_> =
        kernel.parameters.iter().map(|&parameter| printer.parameter(parameter)).collect();
    if let Some(result) = &kernel.result {
        printer.line(&format!("return {};", printer.bare(result)));
        text += &format!("__host__ __device__ inline {} ", scalar(result.ty));
    } else {
        let arguments: Vec<_> =
            kernel.parameters.iter().map(|&parameter| printer.argument(parameter)).collect();
        text += &format!("// Launch: {name}<<<{blocks}, {threads}>>>({})\n", arguments.join(", "));
        text += &format!("extern \"C\" __global__ void __launch_bounds__({threads})\n");
    }
    format!("{text}{name}({}) {{\n{}}}\n", parameters.join(", "), printer.text)
}

/// Several sources as one file, with their helpers once.
pub(crate) fn join(sources: &[String]) -> String {
    let text = sources.join("\n");
    if text.contains(WRAPPING_HELPERS) {
        WRAPPING_HELPERS.to_owned() + &text.replace(WRAPPING_HELPERS, "")
    } else {
        text
    }
}

fn scalar(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "bool",
        Ty::I32 => "int",
        Ty::U32 => "unsigned",
        Ty::I64 => "long long",
        Ty::U64 => "unsigned long long",
    }
}

fn cell(bytes: i64) -> &'static str {
    match bytes {
        1 => "unsigned char",
        2 => "unsigned short",
        4 => "unsigned",
        8 => "unsigned long long",
        _ => "ulonglong2",
    }
}

fn literal(value: i128, ty: Ty) -> String {
    match ty {
        Ty::Bool => (value != 0).to_string(),
        // C reads a minus sign as an operator, and the magnitude of the minimum has no literal.
        Ty::I32 | Ty::I64 if value == ty.range().low => format!("({} - 1)", literal(value + 1, ty)),
        Ty::I32 => value.to_string(),
        Ty::U32 => format!("{value}u"),
        Ty::I64 => format!("{value}ll"),
        Ty::U64 => format!("{value}ull"),
    }
}

/// How tightly printed text holds together. Operators that readers misjudge are all `Loose`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loose,
    Conjunction,
    Comparison,
    Sum,
    Product,
    Atom,
}

fn symbol(op: Op, ty: Ty) -> (&'static str, Binding) {
    match op {
        Op::Add => ("+", Binding::Sum),
        Op::Sub => ("-", Binding::Sum),
        Op::Mul => ("*", Binding::Product),
        Op::Div => ("/", Binding::Product),
        Op::Rem => ("%", Binding::Product),
        Op::And if ty == Ty::Bool => ("&&", Binding::Conjunction),
        Op::Or if ty == Ty::Bool => ("||", Binding::Loose),
        Op::And => ("&", Binding::Loose),
        Op::Or => ("|", Binding::Loose),
        Op::Xor => ("^", Binding::Loose),
        Op::Shl => ("<<", Binding::Loose),
        Op::Shr => (">>", Binding::Loose),
        Op::Min => ("min", Binding::Atom),
        Op::Max => ("max", Binding::Atom),
        Op::Lt => ("<", Binding::Comparison),
        Op::Le => ("<=", Binding::Comparison),
        Op::Eq => ("==", Binding::Comparison),
        Op::Ne => ("!=", Binding::Comparison),
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    text: String,
    depth: usize,
    /// Whether the text calls the wrapping helpers.
    wraps: Cell<bool>,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn name(&self, var: Var) -> &str {
        &self.kernel.variables[var.0].name
    }

    fn declaration(&self, var: Var) -> String {
        let variable = &self.kernel.variables[var.0];
        format!("{} {}", if variable.words == 2 { cell(16) } else { scalar(variable.ty) }, variable.name)
    }

    fn parameter(&self, parameter: Parameter) -> String {
        match parameter {
            Parameter::Scalar(var, _) => self.declaration(var),
            Parameter::Pointer(memory, _) => {
                let memory = &self.kernel.memories[memory.0];
                let constant = if memory.written { "" } else { "const " };
                format!("{constant}{}* __restrict__ {}", cell(memory.unit), memory.name)
            }
        }
    }

    fn argument(&self, parameter: Parameter) -> String {
        match parameter {
            Parameter::Scalar(_, value) => value.to_string(),
            Parameter::Pointer(memory, _) => self.kernel.memories[memory.0].name.to_owned(),
        }
    }

    fn bare(&self, expr: &Expr) -> String {
        self.expression(expr).0
    }

    /// `expr`, in brackets unless it holds together at least as tightly as `least`.
    fn operand(&self, expr: &Expr, least: Binding) -> String {
        let (text, binding) = self.expression(expr);
        if binding >= least { text } else { format!("({text})") }
    }

    fn expression(&self, expr: &Expr) -> (String, Binding) {
        let text = match &*expr.kind {
            Kind::Constant(value) => literal(*value, expr.ty),
            Kind::Word(var, _) if self.kernel.variables[var.0].words == 1 => self.name(*var).to_owned(),
            Kind::Word(var, word) => format!("{}.{}", self.name(*var), if *word == 0 { 'x' } else { 'y' }),
            Kind::Thread => "threadIdx.x".to_owned(),
            Kind::Block => "blockIdx.x".to_owned(),
            Kind::Cast(inner) => format!("({}){}", scalar(expr.ty), self.operand(inner, Binding::Atom)),
            Kind::Select(condition, then, otherwise) => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|part| self.operand(part, Binding::Conjunction));
                return (format!("{condition} ? {then} : {otherwise}"), Binding::Loose);
            }
            Kind::Binary { op, wraps, left, right } => return self.binary(*op, *wraps, left, right),
        };
        (text, Binding::Atom)
    }

    fn binary(&self, op: Op, wraps: bool, left: &Expr, right: &Expr) -> (String, Binding) {
        let (symbol, binding) = symbol(op, left.ty);
        let wraps = wraps && matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
        // NVRTC 13 widens even unsigned sums inside a loop, where C++ defines them to wrap.
        if wraps && matches!(left.ty, Ty::I32 | Ty::U32) {
            self.wraps.set(true);
            let name = format!("{op:?}").to_lowercase();
            return (format!("{name}32({}, {})", self.bare(left), self.bare(right)), Binding::Atom);
        }
        // Signed overflow and shifts of negative numbers are undefined in C++.
        if matches!(left.ty, Ty::I32 | Ty::I64) && (wraps || op == Op::Shl) {
            let unsigned = if left.ty == Ty::I32 { Ty::U32 } else { Ty::U64 };
            let kind =
                Kind::Binary { op, wraps: false, left: left.cast(unsigned), right: right.cast(unsigned) };
            return self.expression(&Expr::new(kind, unsigned, unsigned.range()).cast(left.ty));
        }
        let (least_left, least_right) = match binding {
            Binding::Atom => {
                return (format!("{symbol}({}, {})", self.bare(left), self.bare(right)), binding);
            }
            Binding::Loose if left.ty == Ty::Bool => (Binding::Comparison, Binding::Comparison),
            Binding::Loose if matches!(*left.kind, Kind::Binary { op: Op::Or, .. }) && op == Op::Or => {
                (binding, Binding::Atom)
            }
            Binding::Loose => (Binding::Atom, Binding::Atom),
            Binding::Conjunction => (binding, binding),
            Binding::Comparison => (Binding::Sum, Binding::Sum),
            Binding::Sum => (binding, Binding::Product),
            Binding::Product => (binding, Binding::Atom),
        };
        (format!("{} {symbol} {}", self.operand(left, least_left), self.operand(right, least_right)), binding)
    }

    /// The place that `access` names, as an lvalue of type `cell`.
    fn place(&self, access: &Access, cell_type: &str) -> String {
        let memory = &self.kernel.memories[access.memory.0];
        let element = format!("{}[{}]", memory.name, self.bare(&access.index));
        let constant = if memory.written || memory.shared.is_some() { "" } else { "const " };
        if cell_type == cell(memory.unit) { element } else { format!("*({constant}{cell_type}*)&{element}") }
    }

    fn address(&self, access: &Access) -> String {
        let place = self.place(access, cell(access.bytes));
        place.strip_prefix('*').map_or_else(|| format!("&{place}"), str::to_owned)
    }

    fn store(&self, to: &Access, parts: &[Expr]) -> String {
        let values = parts.iter().map(|part| self.bare(part)).collect::<Vec<_>>().join(", ");
        let vector = match (parts.len(), to.bytes) {
            (1, bytes) => return format!("{} = {values};", self.place(to, cell(bytes))),
            (2, 8) => "uint2",
            (2, _) => "ulonglong2",
            _ => "uint4",
        };
        format!("{} = make_{vector}({values});", self.place(to, vector))
    }

    fn block(&mut self, head: &str, body: &[Stmt]) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        self.statements(body);
        self.depth -= 1;
        self.line("}");
    }

    fn statements(&mut self, body: &[Stmt]) {
        for statement in body {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        let line = match statement {
            Stmt::Comment(text) => comment(text),
            Stmt::Let { var, value, mutable } => {
                let constant = if *mutable { "" } else { "const " };
                format!("{constant}{} = {};", self.declaration(*var), self.bare(value))
            }
            Stmt::Assign(var, value) => format!("{} = {};", self.name(*var), self.bare(value)),
            Stmt::If(condition, body) => return self.block(&format!("if ({})", self.bare(condition)), body),
            Stmt::For { var, start, end, step, unroll, body } => {
                if *unroll > 1 {
                    self.line(&format!("#pragma unroll {unroll}"));
                }
                let (name, declaration) = (self.name(*var), self.declaration(*var));
                let [start, end, step] = [start, end, step].map(|part| self.operand(part, Binding::Sum));
                return self.block(
                    &format!("for ({declaration} = {start}; {name} < {end}; {name} += {step})"),
                    body,
                );
            }
            Stmt::Load { var, from, when } => {
                let (declaration, place) = (self.declaration(*var), self.place(from, cell(from.bytes)));
                if when.value() == Some(1) {
                    format!("const {declaration} = {place};")
                } else {
                    self.line(&format!("{declaration} = {{}};"));
                    format!("if ({}) {} = {place};", self.bare(when), self.name(*var))
                }
            }
            Stmt::Store(to, parts) => self.store(to, parts),
            Stmt::Stage { to, from } => format!("stage({}, {});", self.address(to), self.address(from)),
            Stmt::Atomic(op, to, value) => {
                format!("atomic{op:?}({}, {});", self.address(to), self.bare(value))
            }
            Stmt::Barrier => "wait_for_tile();".to_owned(),
        };
        self.line(&line);
    }
}
