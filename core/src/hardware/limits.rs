//! How much shared memory one block may use.

const KIB: i128 = 1024;

/// Static `__shared__` variables may take this much on any target.
pub(crate) const STATIC_SHARED_BYTES: i128 = 48 * KIB;

/// By compute capability, in KiB, when the kernel opts in.
const SHARED_KIB: &[(u32, i128)] = &[
    (70, 96),
    (72, 96),
    (75, 64),
    (80, 163),
    (86, 99),
    (87, 163),
    (88, 99),
    (89, 99),
    (90, 227),
    (100, 227),
    (101, 227),
    (103, 227),
    (107, 327),
    (110, 227),
    (120, 99),
    (121, 99),
];

/// The 90 of `sm_90a`.
pub(crate) fn capability(architecture: &str) -> Option<u32> {
    architecture.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
}

/// Those whose limits are known.
pub(crate) fn capabilities() -> impl Iterator<Item = u32> {
    SHARED_KIB.iter().map(|row| row.0)
}

/// The limit in bytes on an architecture such as `sm_90a`.
pub(crate) fn shared_bytes(architecture: &str) -> Option<i128> {
    let capability = capability(architecture)?;
    SHARED_KIB.iter().find(|row| row.0 == capability).map(|row| row.1 * KIB)
}

/// What static variables may take. Since CUDA 13, a target for one architecture alone, such as `sm_90a`,
/// lifts the usual limit; one for a family, such as `sm_100f`, does not.
pub(crate) fn static_shared_bytes(architecture: &str) -> i128 {
    match shared_bytes(architecture) {
        Some(bytes) if architecture.ends_with('a') => bytes.min(USUAL_MOST_BYTES),
        _ => STATIC_SHARED_BYTES,
    }
}

/// The names of the architectures whose limits are known.
pub(crate) fn architectures() -> Vec<String> {
    SHARED_KIB.iter().map(|row| format!("sm_{}", row.0)).collect()
}

/// The limits in bytes on Hopper and Blackwell, and on the one architecture that allows more.
pub(crate) const USUAL_MOST_BYTES: i128 = 227 * KIB;
pub(crate) const MOST_BYTES: i128 = 327 * KIB;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_limits_are_those_of_nvrtc() {
        for line in include_str!("../../tests/data/static_shared.jsonl").lines() {
            let recorded: serde_json::Value = serde_json::from_str(line).unwrap();
            let target = recorded["target"].as_str().unwrap();
            assert!(shared_bytes(target).is_some(), "{target} is not known");
            assert_eq!(recorded["bytes"], static_shared_bytes(target) as i64, "{target}");
        }
    }
}
