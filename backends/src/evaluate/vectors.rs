//! Compiles a loop once for each width of vectors, and picks the widest that this machine has.

pub trait Loop {
    type Args;

    /// Must be `#[inline(always)]`, as must what it calls, to be compiled for each width.
    ///
    /// # Safety
    /// Whatever the loop asks of its arguments.
    unsafe fn run(args: &Self::Args);
}

/// Whether the widest loops have a fused multiply-add.
pub fn has_fma() -> bool {
    cfg_select! {
        target_arch = "x86_64" => *BITS >= 256,
        _ => cfg!(target_arch = "aarch64"),
    }
}

pub fn widest<L: Loop>() -> unsafe fn(&L::Args) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,avx512cd,avx2,fma,bmi2,lzcnt,popcnt")]
        unsafe fn with_avx512<L: Loop>(args: &L::Args) {
            // SAFETY: the caller's promise.
            unsafe { L::run(args) }
        }

        #[target_feature(enable = "avx2,fma,bmi2,lzcnt,popcnt")]
        unsafe fn with_avx2<L: Loop>(args: &L::Args) {
            // SAFETY: the caller's promise.
            unsafe { L::run(args) }
        }

        match *BITS {
            512 => return with_avx512::<L>,
            256 => return with_avx2::<L>,
            _ => {}
        }
    }
    L::run
}

#[cfg(target_arch = "x86_64")]
static BITS: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
    use std::is_x86_feature_detected as has;
    let avx2 = has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
    let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl") && has!("avx512cd");
    128 << (u32::from(avx2) + u32::from(avx2 && avx512))
});
