//! CuTe C++ spells out an instruction's shape and types in its name; this reads them back.

use super::{CopyOp, MmaAtom, Residence, TmemAccess, Transport};
use crate::layout::Error;
use crate::view::ElementType::{self, BF16, Complex, F8E4M3, F8E5M2, F16, F32, F64, Signed, TF32, Unsigned};

const TYPES: &[(&str, ElementType)] = &[
    ("F16", F16),
    ("BF16", BF16),
    ("TF32", TF32),
    ("F32", F32),
    ("F64", F64),
    ("C64", Complex(128)),
    ("GC64", Complex(192)),
    ("S32", Signed(32)),
    ("S8", Signed(8)),
    ("U8", Unsigned(8)),
    ("S4", Signed(4)),
    ("U4", Unsigned(4)),
    ("U1", Unsigned(1)),
    ("E4M3", F8E4M3),
    ("E5M2", F8E5M2),
];

/// The instruction with a name such as `SM80_16x8x16_F32F16F16F32_TN` or `SM90_64x128x16_F32F16F16_SS`.
pub(crate) fn mma_named(name: &str) -> Option<Result<MmaAtom, Error>> {
    let words: Vec<&str> = name.split('_').collect();
    let [architecture, shape, types, form, ..] = words[..] else { return None };
    let shape: Vec<i128> = shape.split('x').map(number).collect::<Option<_>>()?;
    let shape: [i128; 3] = shape.try_into().ok()?;
    let k_major = |letter| form.as_bytes().get(letter) == b"TN".get(letter);
    Some(match (architecture, form, element_types(types)?.as_slice()) {
        ("SM70", "TN" | "NT" | "NN" | "TT", &[_, a, b, c]) if shape == [8, 8, 4] => {
            MmaAtom::quad_pair(name, [a, b, c], [k_major(0), k_major(1)])
        }
        ("SM75" | "SM80" | "SM89" | "SM90", "TN", &[_, a, b, c]) => MmaAtom::warp(name, shape, [a, b, c]),
        ("SM90", "SS", &[c, a, b]) => MmaAtom::warpgroup(name, shape, [a, b, c], Residence::Descriptor),
        ("SM90", "RS", &[c, a, b]) => MmaAtom::warpgroup(name, shape, [a, b, c], Residence::Registers),
        _ => return None,
    })
}

/// The instruction with a name such as `SM75_U32x4_LDSM_N` or `SM100_TMEM_LOAD_32dp32b4x`.
pub(crate) fn copy_named(name: &str) -> Option<Result<CopyOp, Error>> {
    let words: Vec<&str> = name.split('_').collect();
    let count = |values: &str, prefix, per_matrix: u32| {
        let values: u32 = values.strip_prefix(prefix)?.parse().ok()?;
        values.is_multiple_of(per_matrix).then_some(values / per_matrix)
    };
    Some(match words[..] {
        ["SM75", "U32x1", "MOVM", "T"] => CopyOp::contiguous(name, Transport::Engine, 32, 32),
        ["SM75", values, kind @ "LDSM", form] | ["SM90", values, kind @ "STSM", form] => match form {
            "N" => CopyOp::matrices(name, kind == "LDSM", count(values, "U32x", 1)?, false),
            "T" => CopyOp::matrices(name, kind == "LDSM", count(values, "U16x", 2)?, true),
            _ => return None,
        },
        ["SM100", values @ ("U8x8" | "U8x16"), "LDSM", "T"] => {
            CopyOp::load_byte_half_matrices(name, count(values, "U8x", 4)?)
        }
        ["SM100", values, "STSM", "T"] => CopyOp::store_byte_matrices(name, count(values, "U8x", 4)?),
        ["SM100", "TMEM", kind @ ("LOAD" | "STORE"), form, ref packing @ ..] => {
            let (lanes, rest) = form.strip_suffix('x')?.split_once("dp")?;
            let (bits, repeat) = rest.split_once('b')?;
            let (lanes, bits, repeat) = (number(lanes)?, number(bits)?, number(repeat)?);
            let access =
                TmemAccess { lanes, bits, repeat, packed: packing == ["16b"], is_load: kind == "LOAD" };
            CopyOp::tensor_memory(name, access)
        }
        ["SM100", "UTCCP", "4x32dp128bit", "1cta"] => CopyOp::broadcast_to_tensor_memory(name, 1),
        ["SM100", "UTCCP", "4x32dp128bit", "2cta"] => CopyOp::broadcast_to_tensor_memory(name, 2),
        _ => return None,
    })
}

fn number(text: &str) -> Option<i128> {
    text.parse::<u16>().ok().map(i128::from)
}

fn element_types(mut text: &str) -> Option<Vec<ElementType>> {
    let mut types = Vec::new();
    while !text.is_empty() {
        let (rest, element) = TYPES.iter().find_map(|&(word, ty)| Some((text.strip_prefix(word)?, ty)))?;
        types.push(element);
        text = rest;
    }
    Some(types)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::hardware::End;

    #[test]
    fn atoms_equal_what_cute_prints() {
        let rows = include_str!("../../tests/data/atoms.jsonl").lines();
        assert_eq!(rows.clone().count(), 114);
        for row in rows {
            // CuTe brackets one stride of the 16x8x128 atoms twice, so that it fits no shape.
            let row = row.replace(",((16,8)))", ",(16,8))");
            let mut printed: BTreeMap<String, String> = serde_json::from_str(&row).unwrap();
            let name = printed.remove("atom").unwrap();
            let name = name.split('<').next().unwrap();
            let ours = if let Some(atom) = mma_named(name) {
                let MmaAtom { shape: [m, n, k], threads, layouts: [a, b, c], .. } = atom.unwrap();
                assert_eq!(printed.remove("Shape_MNK").unwrap(), format!("({m},{n},{k})"));
                [("ThrID", threads), ("ALayout", a), ("BLayout", b), ("CLayout", c)]
            } else {
                let CopyOp { threads, source, destination, reference, .. } =
                    copy_named(name).unwrap().unwrap();
                let reference = if reference == End::Source { &source } else { &destination }.clone();
                [
                    ("ThrID", threads),
                    ("SrcLayout", source),
                    ("DstLayout", destination),
                    ("RefLayout", reference),
                ]
            };
            let ours = BTreeMap::from(ours.map(|(key, layout)| (key.to_owned(), layout.to_string())));
            assert_eq!(ours, printed, "{name}");
        }
    }

    #[test]
    fn impossible_instructions_are_refused() {
        assert!(mma_named("SM80_16x8x0_F32F16F16F32_TN").unwrap().is_err());
        assert!(mma_named("SM90_64x12x16_F32F16F16_SS").unwrap().is_err());
        assert!(copy_named("SM75_U32x3_LDSM_N").unwrap().is_err());
        assert!(mma_named("SM80_16x8x16_F32X16_TN").is_none());
    }
}
