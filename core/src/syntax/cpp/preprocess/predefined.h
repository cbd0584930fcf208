// What nvcc 12.9 defines while it compiles device code, and the macros of the CUDA and CUTLASS headers,
// which are never read. Annotations that change no value expand to nothing.
#define __cplusplus 201703L
#define __linux__ 1
#define __x86_64__ 1
#define __GNUC__ 12
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define CUDA_VERSION 12090
#define CUDART_VERSION 12090
#define __FILE__ ""
#define __LINE__ 0
#define NULL nullptr
#define CHAR_BIT 8
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295u
#define INT32_MAX 2147483647
#define INT32_MIN (-2147483647 - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807l
#define UINT64_MAX 18446744073709551615ul
#define SIZE_MAX 18446744073709551615ul
#define UINT16_MAX 65535
#define INT16_MAX 32767
#define USHRT_MAX 65535
#define SHRT_MAX 32767
#define RAND_MAX 2147483647
#define INT64_C(x) x##l
#define UINT64_C(x) x##ul

#define __align__(n) alignas(n)
#define __builtin_align__(n) alignas(n)
#define __CUDA_ALIGN__(n) alignas(n)
#define __attribute__(list) __stridewise_attributes list
#define __stridewise_attributes(first, ...) __stridewise_kept(__stridewise_attribute_##first, , )
#define __stridewise_kept(...) __stridewise_second(__VA_ARGS__)
#define __stridewise_second(first, second, ...) second
#define __stridewise_attribute_noreturn , [[noreturn]]
#define __stridewise_attribute___noreturn__ , [[noreturn]]
#define _Noreturn [[noreturn]]
#define __builtin_expect(value, expected) (value)
#define __constant__
#define __declspec(...)
#define __device__
#define __extension__
#define __forceinline__
#define __grid_constant__
#define __host__
#define __inline__
#define __managed__
#define __maxnreg__(...)
#define __noinline__
#define __restrict
#define __restrict__
#define __volatile__
#define _Pragma(...)
#define typeid(...) __typeid
#define CUDAAPI
#define CUDART_CB
#define CUDA_CB

#define CUTE_ALIGNAS(n) alignas(n)
#define CUTE_CHECK_ERROR(e) e
#define CUTE_CHECK_LAST()
#define CUTE_DEVICE
#define CUTE_ERROR_EXIT(e) e
#define CUTE_GCC_UNREACHABLE
#define CUTE_GRID_CONSTANT
#define CUTE_HOST
#define CUTE_HOST_DEVICE
#define CUTE_HOST_RTC
#define CUTE_INLINE_CONSTANT static constexpr
#define CUTE_NO_UNROLL
#define CUTE_STATIC_ASSERT static_assert
#define CUTE_STATIC_ASSERT_V(...) static_assert(__VA_ARGS__)
#define CUTE_STATIC_V(...) decltype(__VA_ARGS__)::value
#define CUTE_STL_NAMESPACE std
#define CUTE_UNROLL
#define __CUTE_REQUIRES(...) cute::enable_if_t<(__VA_ARGS__), int> = 0
#define __CUTE_REQUIRES_V(...) cute::enable_if_t<(__VA_ARGS__), int> = 0
#define CUTLASS_ASSERT(...) assert(__VA_ARGS__)
#define CUTLASS_CMATH_NAMESPACE std
#define CUTLASS_CONSTEXPR_IF_CXX17 constexpr
#define CUTLASS_DEVICE
#define CUTLASS_GCC_UNREACHABLE
#define CUTLASS_GEMM_LOOP
#define CUTLASS_GLOBAL __global__
#define CUTLASS_GRID_CONSTANT
#define CUTLASS_HOST
#define CUTLASS_HOST_DEVICE
#define CUTLASS_LAMBDA_FUNC_INLINE
#define CUTLASS_PRAGMA_NO_UNROLL
#define CUTLASS_PRAGMA_UNROLL
#define CUTLASS_STL_NAMESPACE std
#define CUTLASS_THREAD_LOCAL
#define CUTLASS_TRACE_HOST(...)
#define CUTLASS_UNUSED(...)
