//! Kernels, their launches, and the indices inside one, which count from 1.

use crate::eval::{Call, Entry, Launch, LaunchRequest, Mode, Native, Outcome, Unknown, Value};
use crate::library::cute_atoms::claim_dynamic;
use crate::num::{Int, IntType};

pub(super) const TABLE: &[Native] = &[
    Native::new("device_code", device_code),
    Native::new("launch", configure),
    Native::new("threadidx", |call| Ok((along(call, |launch| &launch.thread_index)? + 1).into())),
    Native::new("blockidx", |call| Ok((along(call, |launch| &launch.block_index)? + 1).into())),
    Native::new("blockdim", |call| along(call, |launch| &launch.block).map(Value::Int)),
    Native::new("griddim", |call| along(call, |launch| &launch.grid).map(Value::Int)),
];

fn along(call: &mut Call, part: fn(&Launch) -> &[Int; 3]) -> Result<Int, Unknown> {
    let axis = call.required(0, "axis")?.as_known()?.clamp(0, 2) as usize;
    Ok(part(&call.machine.launch(IntType::I32))[axis].clone())
}

/// `attributes(global)` and `attributes(device)`.
fn device_code(call: &mut Call) -> Outcome {
    let procedure = call.required(0, "procedure")?;
    let Value::Function(closure) = &procedure else { return Ok(procedure) };
    let intercept = Native::new("device_code", |call| {
        let (procedure, span) = (call.arguments.shift().unwrap_or(Value::None), call.span);
        let arguments = std::mem::take(&mut call.arguments);
        Ok(call.machine.in_mode(Mode::Device, |machine| machine.call(&procedure, arguments, span)))
    });
    Ok(closure.compiled_by(intercept))
}

/// `kernel<<<grid, block, bytes>>>`, which waits for its arguments.
fn configure(call: &mut Call) -> Outcome {
    Ok(Value::from(Native::new("launch", launch)).bound_to(Value::tuple(call.arguments.positional.clone())))
}

fn launch(call: &mut Call) -> Outcome {
    let configuration = call.arguments.shift().unwrap_or(Value::None);
    let mut parts = call.machine.items(&configuration)?.into_iter();
    let kernel = parts.next().unwrap_or(Value::None);
    let [grid, block] = [parts.next(), parts.next()].map(|sizes| call.machine.launch_sizes(sizes));
    let mut launch = Launch::new(grid.clone(), block.clone(), IntType::I32, call.span);
    call.machine.request_launch(LaunchRequest { grid, block, ..LaunchRequest::default() }, call.span);
    launch.shared_bytes = parts.next().and_then(|bytes| bytes.as_int().ok().cloned());
    let (arguments, span) = (std::mem::take(&mut call.arguments), call.span);
    let entry = Entry { before: Some(claim_dynamic), ..Entry::kernel(launch) };
    Ok(call.machine.call(&kernel, arguments.entering(entry), span))
}
