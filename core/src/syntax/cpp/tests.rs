use super::*;

fn lowered(text: &str) -> Module {
    lower(preprocess(text, &mut predefined(None), &mut |_, _| {}), FileId::default())
}

#[test]
fn a_global_function_is_a_kernel_however_it_is_spelt() {
    let module = lowered(
        r#"
        #define KERNEL(name) static __global__ void __launch_bounds__(128) name
        __global__ void plain(float* p) {}
        void __global__ after_the_type() {}
        extern "C" __global__ void unmangled() {}
        template <int N> __launch_bounds__(N) __global__ static void generic() {}
        template __global__ void generic<4>();
        KERNEL(by_macro)(int n) {}
        CUTLASS_GLOBAL void by_cutlass() {}
        __device__ void device() {}
        void host() {}
        "#,
    );
    let kernels = module.body.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Overload(function) if function.is_kernel => Some(&*function.name),
        _ => None,
    });
    let expected = ["plain", "after_the_type", "unmangled", "generic", "by_macro", "by_cutlass"];
    assert_eq!(kernels.collect::<Vec<_>>(), expected);
    assert_eq!(module.errors, []);
}
