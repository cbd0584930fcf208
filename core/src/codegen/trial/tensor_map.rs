//! A TMA descriptor that the driver refuses, and a box that starts at the wrong place in shared memory.

use super::{Observation, Plan, RESULT_WORDS, UNSUPPORTED, each, needs, source};
use crate::codegen::{Argument, Buffer, Descriptor, Job, Place, Step};

const DESCRIPTOR_BYTES: u64 = 128;
const TENSOR_BYTES: u64 = 4096;

/// A job that starts by making `descriptor`, of a tensor that is `start` bytes into its buffer. Gives its place too.
fn encoding(descriptor: &Descriptor, start: u64) -> (Job, Place) {
    let mut job = Job::default();
    let tensor = Place { offset: start, ..job.allocate(Buffer::filled(TENSOR_BYTES, 1)) };
    let into = job.allocate(Buffer::filled(DESCRIPTOR_BYTES, 0));
    job.push(Step::TryTensorMap { tensor, descriptor: descriptor.clone(), into });
    (job, into)
}

fn in_words((descriptor, start): &(Descriptor, u64)) -> String {
    let Descriptor { element_bytes, strides, tile, swizzle_bytes, .. } = descriptor;
    let mut words =
        format!("a box of {tile:?} {element_bytes}-byte elements, and strides of {strides:?} bytes");
    words.extend((*swizzle_bytes > 0).then(|| format!(", swizzled over {swizzle_bytes}")));
    words.extend((*start > 0).then(|| format!(", from byte {start}")));
    words
}

/// Each of the two has the byte of its buffer at which its tensor starts.
pub(crate) fn tensor_map(descriptors: [(Descriptor, u64); 2]) -> Plan {
    Plan {
        title: format!("cuTensorMapEncodeTiled for {}", in_words(&descriptors[0])),
        prediction: "the driver refuses it".into(),
        control: in_words(&descriptors[1]),
        is_by_chance: false,
        jobs: descriptors.each_ref().map(|(descriptor, start)| encoding(descriptor, *start).0),
        judge: each(|outcome| {
            Ok(match &outcome.step(0)?.refusal {
                Some(refusal) => Observation::new(true, format!("the driver refuses it: {refusal}")),
                None => Observation::new(false, "the descriptor is made"),
            })
        }),
    }
}

/// A TMA load to a place that is `past` bytes after a 128-byte boundary.
pub(crate) fn box_start(past: i128) -> Plan {
    let descriptor = Descriptor {
        element_bytes: 1,
        extents: vec![64, 64],
        strides: vec![64],
        tile: vec![16, 4],
        swizzle_bytes: 0,
    };
    let job = |past: i128| {
        let (mut job, descriptor) = encoding(&descriptor, 0);
        job.sources.push(source(include_str!("box_start.cu"), &[("PAST", past)]));
        let result = job.allocate(Buffer::filled(8 * RESULT_WORDS as u64, 0));
        let arguments = [descriptor, result].map(Argument::Pointer).into();
        job.push(Step::Launch {
            source: 0,
            kernel: "trial".into(),
            blocks: 1,
            threads: 1,
            arguments,
            repeats: 1,
        });
        job.push(Step::Read { from: result, words: 1 });
        job
    };
    Plan {
        title: format!("a TMA load into shared memory, {past} bytes past a 128-byte boundary"),
        prediction: "the kernel faults".into(),
        control: "on the boundary".into(),
        is_by_chance: false,
        jobs: [job(past), job(0)],
        judge: each(|outcome| match &outcome.fault {
            Some(fault) => Ok(Observation::new(true, format!("it faults: {fault}"))),
            None => match outcome.words(2)? {
                [UNSUPPORTED] => Err(needs("Hopper")),
                [arrived] => {
                    Ok(Observation::new(arrived != 64, format!("{arrived} of the box's 64 bytes arrive")))
                }
            },
        }),
    }
}
