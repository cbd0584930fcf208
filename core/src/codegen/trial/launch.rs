//! A launch that the driver refuses: its grid, its block, its cluster or its shared memory.

use super::{LAUNCH, Observation, Plan, RESULT, RESULT_WORDS, each, source};
use crate::codegen::{Argument, Buffer, Job, LaunchShape, Step};
use crate::num::grouped;

fn in_words(shape: &LaunchShape, cluster: [u32; 3]) -> String {
    let sizes = |sizes: [u32; 3]| format!("({})", sizes.map(|size| size.to_string()).join(","));
    let mut words = format!("a grid of {} and blocks of {}", sizes(shape.grid), sizes(shape.block));
    words.extend((cluster != [1; 3]).then(|| format!(", in clusters of {}", sizes(cluster))));
    words.extend(
        (shape.shared_bytes > 0)
            .then(|| format!(", with {} bytes of shared memory", grouped(shape.shared_bytes.into()))),
    );
    words.extend(shape.opted_in.map(|bytes| format!(", having opted in to {}", grouped(bytes.into()))));
    words
}

/// Each of the two has its cluster. `bound` is the kernel's `__launch_bounds__`.
pub(crate) fn launch(launches: [(LaunchShape, [u32; 3]); 2], bound: Option<u32>) -> Plan {
    let job = |(shape, [x, y, z]): &(LaunchShape, [u32; 3])| {
        let numbers =
            [("CLUSTER_X", *x), ("CLUSTER_Y", *y), ("CLUSTER_Z", *z), ("BOUND", bound.unwrap_or(0))];
        let source = source(include_str!("launch.cu"), &numbers.map(|(name, value)| (name, value.into())));
        let mut job = Job { sources: vec![source], ..Job::default() };
        let result = job.allocate(Buffer::filled(8 * RESULT_WORDS as u64, 0));
        let arguments = vec![Argument::Pointer(result)];
        job.push(Step::TryLaunch { source: 0, kernel: "trial".into(), shape: shape.clone(), arguments });
        job.push(Step::Read { from: result, words: 1 });
        job
    };
    let [written, control] = launches.each_ref().map(|(shape, cluster)| in_words(shape, *cluster));
    Plan {
        title: format!("a launch of {written}"),
        prediction: "the driver refuses it, and nothing is written".into(),
        control,
        is_by_chance: false,
        jobs: launches.each_ref().map(job),
        judge: each(|outcome| {
            Ok(match (&outcome.step(LAUNCH)?.refusal, outcome.words(RESULT)?) {
                (Some(refusal), _) => Observation::new(true, format!("the driver refuses it: {refusal}")),
                (None, [0]) => Observation::new(true, "its last block never runs"),
                (None, _) => Observation::new(false, "its last block runs"),
            })
        }),
    }
}
