//! Random arithmetic in a kernel, against the engine's evaluation of the same graph.

use fastrand::Rng;

use super::expr::Ty;
use super::ir::Kernel;
use super::job::{Buffer, Step};
use super::lower::Lowering;
use super::program::{Executor, Program};
use crate::num::{Assignment, BinOp, Input, Int, IntType};

const TYPES: [IntType; 6] =
    [IntType::I8, IntType::U16, IntType::I32, IntType::I32, IntType::U32, IntType::I64];

fn random_int(rng: &mut Rng, inputs: &[Input], depth: u32) -> Int {
    use BinOp::*;
    let ops =
        [Add, Sub, Mul, Mul, DivTrunc, DivFloor, RemTrunc, RemFloor, Min, Max, And, Or, Xor, Lt, Le, Eq];
    let operand = |rng: &mut Rng| random_int(rng, inputs, depth - 1);
    match if depth == 0 { rng.u8(..3) } else { rng.u8(2..12) } {
        0 => Int::runtime(rng.i128(-70_000..70_000), IntType::I32),
        1 | 2 => inputs[rng.usize(..inputs.len())].clone().into(),
        3 => operand(rng).cast(TYPES[rng.usize(..TYPES.len())]),
        4 => operand(rng).is_below(operand(rng)).select(&operand(rng), &operand(rng)),
        5 => operand(rng).cast(IntType::I32).binary(
            [Shl, Shr][rng.usize(..2)],
            &Int::fixed(rng.i128(0..20)),
            None,
        ),
        _ => operand(rng).binary(ops[rng.usize(..ops.len())], &operand(rng), None),
    }
}

#[test]
fn every_width_computes_what_the_engine_does() {
    let mut rng = Rng::with_seed(2);
    let (mut compared, mut wrapped) = (0, 0);
    for _ in 0..3000 {
        let inputs = TYPES.map(|ty| Input::named("x", ty).build());
        let at = inputs.iter().fold(Assignment::default(), |at, input| {
            let value = rng.i128(..) >> rng.u32(96..128);
            at.with(input, input.ty().wrap(value))
        });
        let int = random_int(&mut rng, &inputs, 3);
        let mut fits = true;
        int.visit(&mut |part| fits &= part.evaluate(&at).is_some_and(|value| i64::try_from(value).is_ok()));
        let (true, Some(exact), Some(as_written)) = (fits, int.evaluate(&at), int.evaluate_as_written(&at))
        else {
            continue;
        };

        let mut program = Program::default();
        let place = program.job.allocate(Buffer::filled(24, 0));
        let mut kernel = Kernel::new("values", 1, 1);
        let results = kernel.pointer("results", 8, place);
        let lowering = Lowering::with_values(&mut kernel, &inputs, &at);
        for (word, lower) in (0..).zip([Lowering::exact, Lowering::wide, Lowering::as_written]) {
            let value = lower(&lowering, &mut kernel, &int).cast(Ty::I64);
            kernel.store(kernel.at(results, word), vec![value]);
        }
        program.call(kernel);
        let read = program.job.push(Step::Read { from: place, words: 3 });
        let found = program.run(&mut Executor::Cpu, &()).unwrap().words::<3>(read).unwrap();
        assert_eq!(found.map(i128::from), [exact, exact, as_written], "{}", program.source());
        compared += 1;
        wrapped += usize::from(exact != as_written);
    }
    assert!(compared > 2000 && wrapped > 200, "{compared} compared, {wrapped} wrapped");
}

#[test]
fn names_from_a_users_file_cannot_change_the_code() {
    let mut kernel = Kernel::new("names", 1, 1);
    kernel.notes.push("one\nint two; \\".into());
    for name in ["int", "x.shape[0]", "x_shape_0", "größe", "?", "9"] {
        kernel.scalar(name, Ty::I32, Ty::I32.range(), 0);
    }
    let source = super::cuda::emit(&mut kernel);
    assert!(source.starts_with("// one int two;\n"), "{source}");
    assert!(
        source.contains("(int int_value, int x_shape_0, int x_shape_0_2, int gr_e, int v, int v9)"),
        "{source}"
    );
}
