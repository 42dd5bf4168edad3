//! The sticky flags that this thread's float operations have raised.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u32);

/// Invalid, divide, overflow and underflow.
const BITS: [u32; 4] = if cfg!(target_arch = "x86_64") { [1, 4, 8, 16] } else { [1, 2, 4, 8] };
const ALL: u32 = BITS[0] | BITS[1] | BITS[2] | BITS[3];

/// Gives the flags, and clears them. It sees the operations whose results have been stored.
#[inline]
pub fn take() -> Flags {
    cfg_select! {
        // SAFETY: only sticky flags are changed, which compiled Rust never reads.
        target_arch = "x86_64" => unsafe {
            let mut status = 0u32;
            std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut status, options(nostack));
            if status & ALL != 0 {
                std::arch::asm!("ldmxcsr [{}]", in(reg) &(status & !ALL), options(nostack));
            }
            Flags(status)
        },
        // SAFETY: as above.
        target_arch = "aarch64" => unsafe {
            let status: u64;
            std::arch::asm!("mrs {}, fpsr", out(reg) status, options(nostack));
            if status as u32 & ALL != 0 {
                std::arch::asm!("msr fpsr, {}", in(reg) status & !u64::from(ALL), options(nostack));
            }
            Flags(status as u32)
        },
        _ => Flags(BITS[0]),
    }
}

impl Flags {
    pub fn invalid(self) -> bool {
        self.0 & BITS[0] != 0
    }

    pub fn divide(self) -> bool {
        self.0 & BITS[1] != 0
    }

    pub fn overflow(self) -> bool {
        self.0 & BITS[2] != 0
    }

    pub fn underflow(self) -> bool {
        self.0 & BITS[3] != 0
    }
}
