//! The CUDA runtime: launches, which give `blockIdx` and `threadIdx` their ranges, and allocations.
//!
//! Every call of the runtime is taken to succeed, so that checking its status hides nothing after it.

use super::cpp::{self, Fresh, Type};
use super::cute_atoms::{claim_dynamic, claim_shared};
use super::{cuda_opt_in, cuda_tensor_map};
use crate::eval::{
    Arguments, Call, Entry, Generic, Launch, LaunchRequest, Library, Machine, Native, Obligation, Outcome,
    Place, Unknown, Value,
};
use crate::num::{BinOp, Input, InputKind, Int, IntType, Op};
use crate::source::Span;
use crate::syntax::cpp::{CALL_OPERATOR, CLUSTER_DIMS, LAUNCH_BOUNDS};
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer, SizeText};

pub(super) struct Cuda;

const AXES: [&str; 3] = ["x", "y", "z"];
const DIM3: &str = "dim3";
const VECTOR: &str = "<vector>";
const ATOMICS: [&str; 11] = ["Add", "Sub", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor"];
const WARP_SIZE: i128 = 32;

impl Library for Cuda {
    fn item(&self, machine: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let mut of_launch = |part: fn(&Launch) -> &[Int; 3]| {
            let launch = machine.launch(IntType::U32);
            Some(structure(machine, DIM3, AXES.into_iter().zip(part(&launch).iter().map(Value::int))))
        };
        match path.strip_prefix("cutlass.").or(path.strip_prefix("cute.")).unwrap_or(path) {
            "threadIdx" => of_launch(|launch| &launch.thread_index),
            "blockIdx" => of_launch(|launch| &launch.block_index),
            "blockDim" => of_launch(|launch| &launch.block),
            "gridDim" => of_launch(|launch| &launch.grid),
            "warpSize" | "NumThreadsPerWarp" => Some(integer(WARP_SIZE)),
            "NumThreadsPerWarpGroup" => Some(integer(4 * WARP_SIZE)),
            "NumWarpsPerWarpGroup" => Some(integer(4)),
            "cudaSuccess" | "Status.kSuccess" => Some(integer(0)),
            "cudaError_t" | "cudaError" | "Status" => Some(ElementType::Signed(32).into()),
            DIM3 => Some(Value::model(Type::Dim3)),
            "cuuint32_t" => Some(ElementType::Unsigned(32).into()),
            "cuuint64_t" => Some(ElementType::Unsigned(64).into()),
            "CUDA_SUCCESS" => Some(integer(0)),
            name if cuda_tensor_map::is_enum(name) => Some(Value::External(name.into())),
            "device_kernel" => Some(Value::model(Generic(DEVICE_KERNEL))),
            name if let Some(rest) = name.strip_prefix("atomic")
                && ATOMICS.contains(&rest.trim_end_matches("_block").trim_end_matches("_system")) =>
            {
                Some(Native::new("atomic", atomic).into())
            }
            name => Native::find(FUNCTIONS, name)
                .or_else(|| is_runtime_name(path).then(|| Value::External(path.into()))),
        }
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        match callee {
            Value::External(path) if &**path == "cudaFuncSetAttribute" => cuda_opt_in::set_attribute(call),
            Value::External(path) if is_runtime_name(path) => {}
            Value::External(_) | Value::Unknown(_) => cuda_opt_in::pass_to_unread(call),
            _ => {}
        }
        // Programs that do not link the driver get this function from it, under any name.
        if call.arguments.positional.len() == 12 && matches!(callee, Value::External(_) | Value::Unknown(_)) {
            cuda_tensor_map::encode(call);
        }
        let Value::External(path) = callee else { return None };
        cpp::forget_outputs(call);
        is_runtime_name(path).then(succeeded)
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("cuda.launch", |call| {
        let (kernel, sizes) = (call.arguments.shift(), call.arguments.shift());
        let sizes = call.machine.items(&sizes.unwrap_or(Value::None))?;
        launch(call, kernel, [sizes.first(), sizes.get(1), sizes.get(2)])
    }),
    Native::new("cuda.shared", shared),
    Native::new("cuda.load", cpp::accessed),
    Native::new("cuda.store", cpp::accessed),
    Native::new("cuda.store_later", cpp::accessed),
    super::synchronisation::INSTRUCTION,
    Native::new(LAUNCH_BOUNDS, |call| {
        let span = call.machine.launch(IntType::U32).span;
        call.machine.oblige(Obligation::ThreadBound(call.int(0, "threads")?), span);
        Ok(Value::None)
    }),
    Native::new(CLUSTER_DIMS, |call| {
        let launch = call.machine.launch(IntType::U32);
        let cluster = call.machine.launch_sizes(Some(Value::tuple(call.arguments.positional.clone())));
        let request =
            LaunchRequest { grid: launch.grid.clone().map(Some), cluster, ..LaunchRequest::default() };
        call.machine.request_launch(request, launch.span);
        Ok(Value::None)
    }),
    Native::new("cudaLaunchKernel", launch_by_address),
    Native::new("cudaLaunchCooperativeKernel", launch_by_address),
    Native::new("cudaLaunchKernelEx", launch_as_configured),
    Native::new("launch_kernel_on_cluster", launch_as_configured),
    Native::new("kernel_launch", launch_of_class),
    Native::new("cudaLaunchKernelExC", launch_as_configured_by_address),
    Native::new("cudaLaunchConfig_t", |call| Ok(configuration(call, [0, 1, 2]))),
    Native::new("ClusterLaunchParams", |call| {
        let made = configuration(call, [0, 1, 3]);
        if let (Value::Module(_, fields), Some(cluster)) = (&made, call.given(2, CLUSTER)) {
            call.machine.set_field(*fields, CLUSTER, cluster);
        }
        Ok(made)
    }),
    Native::new("cudaMalloc", |call| allocate(call, AddressSpace::Global)),
    Native::new("cudaMallocAsync", |call| allocate(call, AddressSpace::Global)),
    Native::new("cudaMallocManaged", |call| allocate(call, AddressSpace::Global)),
    Native::new("cudaMallocHost", |call| allocate(call, AddressSpace::Generic)),
    Native::new("cudaHostAlloc", |call| allocate(call, AddressSpace::Generic)),
    Native::new("cudaMemcpy", cpp::transfer),
    Native::new("cudaMemcpyAsync", cpp::transfer),
    Native::new("cudaMemset", cpp::transfer),
    Native::new("cudaMemsetAsync", cpp::transfer),
    Native::new("cudaMemcpyToSymbol", to_symbol),
    Native::new("cudaMemcpyToSymbolAsync", to_symbol),
    Native::new("cudaMemcpyFromSymbol", cpp::transfer),
    Native::new("cudaMemcpyFromSymbolAsync", cpp::transfer),
    Native::new("make_int2", integer_vector),
    Native::new("make_int3", integer_vector),
    Native::new("make_int4", integer_vector),
    Native::new("make_uint2", integer_vector),
    Native::new("make_uint3", integer_vector),
    Native::new("make_uint4", integer_vector),
    Native::new("cudaGetLastError", |_| succeeded()),
    Native::new("cudaPeekAtLastError", |_| succeeded()),
    Native::new("cudaDeviceSynchronize", |_| succeeded()),
    Native::new("__ldg", |call| {
        Ok(call.machine.index(&call.required(0, "address")?, &integer(0), call.span))
    }),
    // The value that lane 0 has, which the idiom uses for one that the whole warp shares.
    Native::new("__shfl_sync", |call| match call.required(1, "value")? {
        Value::Int(value) if is_per_warp(&value) => Ok(value.into()),
        Value::Int(value) => Ok(Int::opaque("shuffled", value.ty()).into()),
        other => Ok(other),
    }),
    Native::new("canonical_lane_idx", |call| Ok(thread(call).rem_trunc(WARP_SIZE).into())),
    Native::new("canonical_warp_idx", |call| Ok(thread(call).div_trunc(WARP_SIZE).into())),
    Native::new("canonical_warp_idx_sync", |call| Ok(thread(call).div_trunc(WARP_SIZE).into())),
    Native::new("canonical_warp_group_idx", |call| Ok(thread(call).div_trunc(4 * WARP_SIZE).into())),
    Native::new("elect_one_sync", |call| {
        Ok(thread(call).rem_trunc(WARP_SIZE).is_equal_to(0).cast(IntType::U32).into())
    }),
    Native::new("thread0", |call| {
        let launch = call.machine.launch(IntType::U32);
        let indices = launch.thread_index.iter().chain(&launch.block_index);
        Ok(indices.fold(Int::runtime(1, IntType::Bool), |all, index| all & index.is_equal_to(0)).into())
    }),
    Native::new("block_rank_in_cluster", |_| {
        Ok(Input::named("block_rank_in_cluster()", IntType::U32)
            .kind(InputKind::Opaque)
            .limited_to(0, 15)
            .int()
            .into())
    }),
];

fn is_runtime_name(name: &str) -> bool {
    name.strip_prefix("cuda").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn integer(value: i128) -> Value {
    Int::runtime(value, IntType::I32).into()
}

fn succeeded() -> Outcome {
    Ok(integer(0))
}

fn thread(call: &mut Call) -> Int {
    call.machine.launch(IntType::U32).thread_index[0].cast(IntType::I32)
}

/// Whether `value` is `threadIdx.x / n` for a multiple `n` of the warp size.
fn is_per_warp(value: &Int) -> bool {
    match value.op() {
        Some(Op::Cast(inner)) => is_per_warp(inner),
        Some(Op::Binary(BinOp::DivTrunc, index, by)) => {
            by.known().is_some_and(|by| by % WARP_SIZE == 0)
                && matches!(index.inputs()[..], [ref only] if only.kind() == InputKind::Thread(0))
        }
        _ => value.known().is_some(),
    }
}

/// One of the runtime's structs, whose fields the user's code reads and writes.
pub(super) fn structure<'a>(
    machine: &mut Machine,
    name: &str,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
) -> Value {
    let table = machine.new_table();
    fields.into_iter().for_each(|(name, value)| machine.set_field(table, name, value));
    Value::Module(name.into(), table)
}

pub(super) fn is_dim3(value: &Value) -> bool {
    matches!(value, Value::Module(name, _) if &**name == DIM3)
}

/// A copy of a `dim3`, or of an `int2` or its kin.
pub(super) fn copied(machine: &mut Machine, value: &Value) -> Option<Value> {
    let Value::Module(name, table) = value else { return None };
    [DIM3, VECTOR].contains(&&**name).then(|| {
        let fields = machine.fields(*table);
        structure(machine, name, fields.iter().map(|(name, value)| (&**name, value.clone())))
    })
}

/// `make_int2(x, y)` and its kin.
fn integer_vector(call: &mut Call) -> Outcome {
    let ty = if call.name.contains("uint") { ElementType::Unsigned(32) } else { ElementType::Signed(32) };
    let fields =
        ["x", "y", "z", "w"].into_iter().zip(call.arguments.positional.clone()).map(|(name, value)| {
            (name, cpp::convert(call.machine, &ty.into(), value, &Fresh::local(name, call.span)))
        });
    let fields: Vec<_> = fields.collect();
    Ok(structure(call.machine, VECTOR, fields))
}

/// `dim3(sizes...)`, or a copy of a `dim3`.
pub(super) fn dim3(machine: &mut Machine, sizes: &[Value], span: Span) -> Value {
    let sizes = match sizes {
        [Value::Module(_, other)] => machine.fields(*other).into_iter().map(|(_, size)| size).collect(),
        _ => sizes.to_vec(),
    };
    let fields = AXES.iter().enumerate().map(|(axis, name)| {
        let size = sizes.get(axis).cloned().unwrap_or_else(|| integer(1));
        (
            *name,
            cpp::convert(
                machine,
                &ElementType::Unsigned(32).into(),
                size,
                &Fresh::local(&format!("{DIM3}.{name}"), span),
            ),
        )
    });
    let fields: Vec<_> = fields.collect();
    structure(machine, DIM3, fields)
}

const CONFIGURATION: [&str; 3] = ["gridDim", "blockDim", "dynamicSmemBytes"];

const CLUSTER: &str = "cluster_dims";

/// `positions` say which arguments are the grid, the block and the shared memory.
fn configuration(call: &mut Call, positions: [usize; 3]) -> Value {
    // `= {0}` gives no sizes.
    let is_given = call.arguments.positional.len() > 1;
    let types = [Value::model(Type::Dim3), Value::model(Type::Dim3), ElementType::Unsigned(64).into()];
    let fields = CONFIGURATION.into_iter().zip(positions).zip(types).map(|((name, at), ty)| {
        let given =
            call.given(at, name).filter(|_| is_given).unwrap_or_else(|| Value::unknown("it is set later"));
        (name, cpp::convert(call.machine, &ty, given, &Fresh::local(name, call.span)))
    });
    let fields: Vec<_> = fields.collect();
    structure(call.machine, "configuration", fields)
}

fn launch_as_configured(call: &mut Call) -> Outcome {
    let (configuration, kernel) = (call.arguments.shift().unwrap_or(Value::None), call.arguments.shift());
    let sizes = CONFIGURATION.map(|name| call.machine.attribute(&configuration, name, call.span));
    if let Value::Module(_, fields) = configuration
        && let Some(cluster) = call.machine.field(fields, CLUSTER).cloned()
    {
        let (grid, cluster) = (extents(call, Some(&sizes[0])), extents(call, Some(&cluster)));
        call.machine.request_launch(LaunchRequest { grid, cluster, ..LaunchRequest::default() }, call.span);
    }
    launch(call, kernel, sizes.each_ref().map(Some))
}

fn launch_as_configured_by_address(call: &mut Call) -> Outcome {
    let (configuration, kernel) = (call.required(0, "configuration")?, call.given(1, "kernel"));
    let sizes = CONFIGURATION.map(|name| call.machine.attribute(&configuration, name, call.span));
    call.arguments = read_addresses(call, 2)?;
    launch(call, kernel, sizes.each_ref().map(Some))
}

fn launch_by_address(call: &mut Call) -> Outcome {
    let [kernel, grid, block, shared] = [0, 1, 2, 4].map(|at| call.given(at, ""));
    call.arguments = read_addresses(call, 3)?;
    launch(call, kernel, [grid.as_ref(), block.as_ref(), shared.as_ref()])
}

/// The kernel's arguments, from the array of their addresses at `position`.
fn read_addresses(call: &mut Call, position: usize) -> Result<Arguments, Unknown> {
    let addresses = call.machine.items(&call.required(position, "arguments")?);
    let read = |address: Value| {
        address.as_model::<Place>().map_or(address.clone(), |place| place.read(call.machine))
    };
    Ok(match addresses {
        Ok(addresses) => Arguments::of(addresses.into_iter().map(read)),
        Err(_) => Arguments {
            rest: Some(Unknown::because("the arguments are passed by address")),
            ..Arguments::default()
        },
    })
}

/// CUTLASS's `device_kernel<K>`, which is `K{}(params, shared_memory)`.
const DEVICE_KERNEL: Native = Native::new("device_kernel", |call| {
    let run = Native::new("device_kernel", |call| {
        let class = call.arguments.shift().unwrap_or(Value::None);
        let object = cpp::instance(call.machine, &class, &Fresh::local("this", call.span));
        let operator = call.machine.attribute(&object, CALL_OPERATOR, call.span);
        let launch = call.arguments.entry.as_ref().and_then(|entry| entry.launch.clone());
        let launch = launch.ok_or_else(|| Unknown::because("a kernel is called without a launch"))?;
        let memory = Arguments::of([dynamic_shared(&launch).recast(ElementType::Signed(8)).into()]);
        Ok(call.machine.call(&operator, std::mem::take(&mut call.arguments).followed_by(memory), call.span))
    });
    Ok(Value::from(run).bound_to(call.required(0, "kernel")?))
});

/// `cutlass::kernel_launch<K>(grid, block, shared, stream, params, ...)`
fn launch_of_class(call: &mut Call) -> Outcome {
    let ([grid, block, shared], parameters) =
        ([0, 1, 2].map(|at| call.given(at, "")), call.required(4, "params")?);
    let class = Arguments::of(std::mem::take(&mut call.arguments.generics));
    let kernel = call.machine.call(&DEVICE_KERNEL.into(), class, call.span);
    call.arguments = Arguments::of([parameters]);
    launch(call, Some(kernel), [grid.as_ref(), block.as_ref(), shared.as_ref()])
}

/// The three sizes of what converts to a `dim3`.
fn extents(call: &mut Call, sizes: Option<&Value>) -> [Option<Int>; 3] {
    let Some(sizes) = sizes.filter(|sizes| !matches!(sizes, Value::Unknown(_) | Value::External(_))) else {
        return [None, None, None];
    };
    let sizes =
        cpp::convert(call.machine, &Value::model(Type::Dim3), sizes.clone(), &Fresh::local("", call.span));
    AXES.map(|axis| call.machine.attribute(&sizes, axis, call.span).as_int().ok().cloned())
}

/// Runs `kernel` with the arguments that are left in `call`.
fn launch(call: &mut Call, kernel: Option<Value>, [grid, block, shared]: [Option<&Value>; 3]) -> Outcome {
    let span = call.span;
    let (grid, block) = (extents(call, grid), extents(call, block));
    let block = block.map(|size| size.map(|size| call.machine.as_tested(size)));
    let mut launch = Launch::new(grid.clone(), block.clone(), IntType::U32, span);
    launch.shared_bytes =
        shared.map_or(Some(Int::runtime(0, IntType::U64)), |bytes| bytes.as_int().ok().cloned());
    let asked = kernel.as_ref().zip(launch.shared_bytes.clone());
    let opt_in = asked.and_then(|(kernel, bytes)| cuda_opt_in::of_launch(call.machine, kernel, bytes));
    call.machine.request_launch(LaunchRequest { grid, block, opt_in, ..LaunchRequest::default() }, span);
    let entry = Entry { before: Some(claim_dynamic), ..Entry::kernel(launch) };
    call.machine.call(
        &kernel.unwrap_or(Value::None),
        std::mem::take(&mut call.arguments).entering(entry),
        span,
    );
    succeeded()
}

/// `cudaMalloc(&pointer, bytes)` and its kin.
fn allocate(call: &mut Call, space: AddressSpace) -> Outcome {
    let buffer = cpp::allocated(call, 1, space);
    if let Some(place) = call.required(0, "pointer")?.as_model::<Place>() {
        cpp::write(call.machine, place, buffer, call.span);
    }
    succeeded()
}

/// The variable is named, not pointed to.
fn to_symbol(call: &mut Call) -> Outcome {
    if let (Value::Int(_), Some(place)) = (call.required(0, "symbol")?, call.place_of(0)) {
        cpp::write(call.machine, &place, Value::unknown("it is copied from the host"), call.span);
    }
    cpp::transfer(call)
}

fn atomic(call: &mut Call) -> Outcome {
    let address = cpp::address_in(call.machine, &call.required(0, "address")?);
    address.iter().for_each(|address| call.machine.must_point_inside(address, call.span));
    super::synchronisation::atomic(call.machine, address, call.span);
    call.arguments.positional.truncate(1);
    cpp::forget_outputs(call);
    Err(Unknown::because("it is read from memory"))
}

/// A `__shared__` variable. An array of no stated length is the launch's dynamic shared memory.
fn shared(call: &mut Call) -> Outcome {
    let (ty, name) = (call.required(0, "type")?, call.required(1, "name")?);
    let fresh = Fresh { space: AddressSpace::Shared, ..Fresh::local(name.as_text()?, call.span) };
    // Variables are summed by their launch, so a kernel that nothing launches needs one too.
    let launch = call.machine.launch(IntType::U32);
    if let Some(element) = cpp::unsized_element(&ty) {
        let start = once_in_a_play(call.machine, "<dynamic>".into(), |_| dynamic_shared(&launch).into());
        let start = cpp::address_in(call.machine, &start).ok_or_else(|| start.is_not("a pointer"))?;
        return Ok(cpp::pointer_to(call.machine, element, start, &fresh));
    }
    if let Ok(size) = cpp::size_of(call.machine, &ty) {
        claim_shared(call.machine, &Int::fixed(size.bytes), true, call.span);
    }
    let key = format!("<shared {:?} {:?}>", call.span, call.machine.current_instantiation());
    let Value::Element(element) = ty else {
        return Ok(once_in_a_play(call.machine, key, |machine| cpp::instance(machine, &ty, &fresh)));
    };
    if call.machine.is_scripting() {
        let cell = Allocation::new(AddressSpace::Shared, Elements(1.into()).size(element));
        if let Value::Pointer(cell) = once_in_a_play(call.machine, key, |_| Pointer::to(cell, element).into())
        {
            call.machine.share_variable(name.as_text()?.clone(), Pointer::clone(&cell));
        }
    }
    Ok(cpp::instance(call.machine, &ty, &fresh))
}

/// Each call of a function that declares shared memory gets the same.
fn once_in_a_play(machine: &mut Machine, key: String, make: impl FnOnce(&mut Machine) -> Value) -> Value {
    if let Some(made) = machine.noted(&key) {
        return made.clone();
    }
    let made = make(machine);
    if machine.is_playing() && !matches!(made, Value::Object(_)) {
        machine.note(key.as_str(), made.clone());
    }
    made
}

fn dynamic_shared(launch: &Launch) -> Pointer {
    let size = launch.shared_bytes.clone();
    let written = size.as_ref().and_then(Int::mention).map(SizeText::Bytes);
    cpp::allocate(AddressSpace::Shared, size.map(Bytes), written, launch.span)
}
