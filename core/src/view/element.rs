//! Element types, their widths, and what each language calls them.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::num::IntType;

/// What one element of a tensor is. Only the width matters to addressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// A truth value, stored in one byte.
    Bool,
    /// A signed integer of this many bits.
    Signed(u32),
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// 4-bit float.
    F4E2M1,
    /// 6-bit float with two exponent bits.
    F6E2M3,
    /// 6-bit float with three exponent bits.
    F6E3M2,
    /// 8-bit float with four exponent bits.
    F8E4M3,
    /// 8-bit float with five exponent bits.
    F8E5M2,
    /// 8-bit power of two, used as a scale factor.
    F8E8M0,
    /// IEEE half precision.
    F16,
    /// Brain float.
    BF16,
    /// TensorFloat-32, stored in 32 bits.
    TF32,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// A complex number of this many bits, both parts together.
    Complex(u32),
    /// Anything else of this many bits: a vector type, a struct, or a printed pointer's `[16b]`.
    Opaque(u32),
}

use ElementType::{
    BF16, Bool, Complex, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E8M0, F16, F32, F64, Opaque, Signed, TF32,
    Unsigned,
};

/// A type, its name in worksheets, in the CuTe DSL and in C++, and then every other spelling
/// (MLIR, torch, numpy, cuTile, CUDA). No spelling means two things, so one table serves them all.
type Row = (ElementType, &'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const SPELLINGS: &[Row] = &[
    (Bool, "bool", "Boolean", "bool", "bool_ i1"),
    (Signed(2), "i2", "Int2", "int2b_t", ""),
    (Signed(4), "i4", "Int4", "int4b_t", "int4_t"),
    (Signed(8), "i8", "Int8", "int8_t", "int8 char"),
    (Signed(16), "i16", "Int16", "int16_t", "int16 short"),
    (Signed(32), "i32", "Int32", "int32_t", "int32 int"),
    (Signed(64), "i64", "Int64", "int64_t", "int64 long ptrdiff_t intptr_t ssize_t"),
    (Signed(128), "i128", "Int128", "__int128", "int128_t"),
    (Unsigned(1), "u1", "Uint1", "uint1b_t", "uint1_t bin1_t"),
    (Unsigned(2), "u2", "Uint2", "uint2b_t", "uint2_t"),
    (Unsigned(4), "u4", "Uint4", "uint4b_t", "uint4_t"),
    (Unsigned(8), "u8", "Uint8", "uint8_t", "uint8 ui8 byte __nv_fp8_storage_t"),
    (Unsigned(16), "u16", "Uint16", "uint16_t", "uint16 ui16 ushort"),
    (Unsigned(32), "u32", "Uint32", "uint32_t", "uint32 ui32 unsigned uint"),
    (Unsigned(64), "u64", "Uint64", "uint64_t", "uint64 ui64 size_t uintptr_t"),
    (Unsigned(128), "u128", "Uint128", "uint128_t", "ui128"),
    (Unsigned(256), "u256", "Uint256", "uint256_t", ""),
    (F4E2M1, "f4e2m1", "Float4E2M1FN", "float_e2m1_t", "f4E2M1FN float4_e2m1fn"),
    (F6E2M3, "f6e2m3", "Float6E2M3FN", "float_e2m3_t", "f6E2M3FN"),
    (F6E3M2, "f6e3m2", "Float6E3M2FN", "float_e3m2_t", "f6E3M2FN"),
    (F8E4M3, "f8e4m3", "Float8E4M3FN", "float_e4m3_t",
        "f8E4M3FN f8E4M3 Float8E4M3 float8_e4m3fn float_ue4m3_t __nv_fp8_e4m3"),
    (F8E5M2, "f8e5m2", "Float8E5M2", "float_e5m2_t", "f8E5M2 float8_e5m2 __nv_fp8_e5m2"),
    (F8E8M0, "f8e8m0", "Float8E8M0FNU", "float_ue8m0_t", "f8E8M0FNU float8_e8m0fnu __nv_fp8_e8m0"),
    (F16, "f16", "Float16", "half_t", "float16 fp16 half __half nv_half __nv_half"),
    (BF16, "bf16", "BFloat16", "bfloat16_t", "bfloat16 __nv_bfloat16 nv_bfloat16"),
    (TF32, "tf32", "TFloat32", "tfloat32_t", "tfloat32"),
    (F32, "f32", "Float32", "float", "float32 fp32"),
    (F64, "f64", "Float64", "double", "float64 fp64"),
    (Complex(64), "c64", "", "cuFloatComplex", "complex64 cfloat cuComplex"),
    (Complex(128), "c128", "", "cuDoubleComplex", "complex128 cdouble"),
    (Opaque(8), "b8", "", "char1", "uchar1 float4_e2m1fn_x2 __nv_fp4_e2m1 __nv_fp4x2_e2m1"),
    (Opaque(16), "b16", "", "char2", "uchar2 __nv_fp8x2_e4m3 __nv_fp8x2_e5m2 __nv_fp4x4_e2m1"),
    (Opaque(32), "b32", "", "half2",
        "__half2 nv_half2 __nv_fp8x4_e4m3 __nv_fp8x4_e5m2 __nv_bfloat162 nv_bfloat162 char4 uchar4 short2 ushort2"),
    (Opaque(64), "b64", "", "float2", "int2 uint2 short4 ushort4"),
    (Opaque(96), "b96", "", "float3", "int3 uint3"),
    (Opaque(128), "b128", "", "float4", "int4 uint4 double2 longlong2 ulonglong2"),
    (Opaque(256), "b256", "", "double4", "longlong4 ulonglong4"),
];

impl ElementType {
    /// The type that `name`, without its module or namespace, means in any of our languages.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, ElementType>> = LazyLock::new(|| {
            let spelt = SPELLINGS.iter().flat_map(|&(ty, short, dsl, cpp, others)| {
                [short, dsl, cpp].into_iter().chain(others.split(' ')).map(move |name| (name, ty))
            });
            spelt.filter(|(name, _)| !name.is_empty()).collect()
        });
        BY_NAME.get(name).copied()
    }

    /// The names that worksheets use, such as `bf16`.
    pub fn short_names() -> impl Iterator<Item = &'static str> {
        SPELLINGS.iter().map(|row| row.1)
    }

    /// The width in memory. It need not be a whole number of bytes.
    pub fn bits(self) -> u32 {
        match self {
            F4E2M1 => 4,
            F6E2M3 | F6E3M2 => 6,
            Bool | F8E4M3 | F8E5M2 | F8E8M0 => 8,
            F16 | BF16 => 16,
            TF32 | F32 => 32,
            F64 => 64,
            Signed(bits) | Unsigned(bits) | Complex(bits) | Opaque(bits) => bits.max(1),
        }
    }

    /// The alignment in bytes that any pointer to this type has.
    pub(crate) fn natural_alignment(self) -> u64 {
        1 << u64::from(self.bits().div_ceil(8)).trailing_zeros()
    }

    /// Whether this is one of the floating-point types.
    pub(crate) fn is_float(self) -> bool {
        !matches!(self, Bool | Signed(_) | Unsigned(_) | Complex(_) | Opaque(_))
    }

    /// The machine type, if this is an integer that index arithmetic can be done in.
    pub(crate) fn int_type(self) -> Option<IntType> {
        use IntType::{I8, I16, I32, I64, U8, U16, U32, U64};
        [IntType::Bool, I8, I16, I32, I64, U8, U16, U32, U64]
            .into_iter()
            .find(|&ty| Self::of_int(ty) == Some(self))
    }

    /// The element that stores an integer of this machine type.
    pub(crate) fn of_int(ty: IntType) -> Option<Self> {
        let bits = ty.bits()?;
        Some(match ty {
            IntType::Bool => Bool,
            _ if ty.is_signed() => Signed(bits),
            _ => Unsigned(bits),
        })
    }

    /// The class in the CuTe DSL, such as `BFloat16`.
    pub(crate) fn dsl_name(self) -> Option<&'static str> {
        self.row().map(|row| row.2).filter(|name| !name.is_empty())
    }

    fn row(self) -> Option<&'static Row> {
        SPELLINGS.iter().find(|row| row.0 == self)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.row()) {
            (_, Some(row)) => f.write_str(row.1),
            (Signed(bits), None) => write!(f, "i{bits}"),
            (Unsigned(bits), None) => write!(f, "u{bits}"),
            (Complex(bits), None) => write!(f, "c{bits}"),
            (other, None) => write!(f, "b{}", other.bits()),
        }
    }
}
