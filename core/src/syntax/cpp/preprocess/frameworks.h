// The macros of PyTorch, pybind11 and TVM-FFI, whose headers are never read. A check ends the path on which
// it fails, and a dispatch is a `switch` with a case for each type.
#define C10_ALWAYS_INLINE
#define C10_DEVICE
#define C10_HOST
#define C10_HOST_DEVICE
#define C10_LAUNCH_BOUNDS_1(...)
#define C10_LAUNCH_BOUNDS_2(...)
#define C10_RESTRICT
#define C10_UNUSED
#define TORCH_API
#define C10_WARP_SIZE 32
#define C10_LIKELY(...) (__VA_ARGS__)
#define C10_UNLIKELY(...) (__VA_ARGS__)
#define AT_CUDA_CHECK(...) (__VA_ARGS__)
#define C10_CUDA_CHECK(...) (__VA_ARGS__)
#define C10_CUDA_KERNEL_LAUNCH_CHECK()
#define CUDA_KERNEL_LOOP_TYPE(i, n, type) \
  for (int64_t __index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; __index < (n); \
       __index += int64_t(blockDim.x) * gridDim.x) \
    if (type i = __index; true)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

#define TORCH_CHECK(holds, ...) { __builtin_assume(holds); }
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define STD_TORCH_CHECK TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define AT_CHECK TORCH_CHECK
#define CUDA_KERNEL_ASSERT TORCH_CHECK
#define CUDA_KERNEL_ASSERT_MSG TORCH_CHECK
#define AT_ERROR(...) { throw; }
#define C10_THROW_ERROR(...) { throw; }

// A message may be streamed into these.
#define __stridewise_check(...) if (__VA_ARGS__) {} else throw ""
#define TORCH_CHECK_EQ(a, b) __stridewise_check((a) == (b))
#define TORCH_CHECK_NE(a, b) __stridewise_check((a) != (b))
#define TORCH_CHECK_LE(a, b) __stridewise_check((a) <= (b))
#define TORCH_CHECK_LT(a, b) __stridewise_check((a) < (b))
#define TORCH_CHECK_GE(a, b) __stridewise_check((a) >= (b))
#define TORCH_CHECK_GT(a, b) __stridewise_check((a) > (b))
#define TVM_FFI_ICHECK __stridewise_check
#define TVM_FFI_CHECK(holds, kind) __stridewise_check(holds)
#define TVM_FFI_ICHECK_EQ TORCH_CHECK_EQ
#define TVM_FFI_ICHECK_NE TORCH_CHECK_NE
#define TVM_FFI_ICHECK_LE TORCH_CHECK_LE
#define TVM_FFI_ICHECK_LT TORCH_CHECK_LT
#define TVM_FFI_ICHECK_GE TORCH_CHECK_GE
#define TVM_FFI_ICHECK_GT TORCH_CHECK_GT
#define TVM_FFI_THROW(kind) throw ""
#define TVM_FFI_LOG_AND_THROW(kind) throw ""

#define PYBIND11_MODULE(name, m) void __stridewise_exports(auto m)
#define TORCH_LIBRARY PYBIND11_MODULE
#define TORCH_LIBRARY_FRAGMENT PYBIND11_MODULE
#define TORCH_LIBRARY_IMPL(name, key, m) PYBIND11_MODULE(name, m)
#define STABLE_TORCH_LIBRARY PYBIND11_MODULE
#define STABLE_TORCH_LIBRARY_FRAGMENT PYBIND11_MODULE
#define STABLE_TORCH_LIBRARY_IMPL TORCH_LIBRARY_IMPL
#define TORCH_BOX(...) __VA_ARGS__
#define TORCH_FN(...) __VA_ARGS__
#define TVM_FFI_DLL_EXPORT_TYPED_FUNC(name, ...) PYBIND11_MODULE(name, __module) { __module.def(__VA_ARGS__); }

#define AT_DISPATCH_SWITCH(type, name, ...) [&] { switch (type) { __VA_ARGS__ default: throw; } }()
#define AT_PRIVATE_CASE_TYPE_USING_HINT(type, alias, ...) \
  case type: { using alias = c10::ScalarTypeToCPPTypeT<type>; return __VA_ARGS__(); }
#define AT_DISPATCH_CASE(type, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(type, scalar_t, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) \
  AT_DISPATCH_SWITCH(type, name, AT_PRIVATE_CASE_TYPE_USING_HINT(at::kInt, index_t, __VA_ARGS__) \
                                 AT_PRIVATE_CASE_TYPE_USING_HINT(at::kLong, index_t, __VA_ARGS__))

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__) AT_DISPATCH_CASE(at::kDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_CASE_FLOATING_TYPES_AND(at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...) AT_DISPATCH_CASE(at::kComplexFloat, __VA_ARGS__) AT_DISPATCH_CASE(at::kComplexDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) \
  AT_DISPATCH_CASE(at::kByte, __VA_ARGS__) AT_DISPATCH_CASE(at::kChar, __VA_ARGS__) AT_DISPATCH_CASE(at::kShort, __VA_ARGS__) \
  AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) AT_DISPATCH_CASE(at::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
