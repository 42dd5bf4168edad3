//! Messages of any length between ranks, and the pulse by which each knows that the others are alive.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::context::Attention;

/// MPI counts in 32 bits, so a message goes in pieces of this size, and ends with a shorter one.
const PIECE: usize = 32 << 20;
const TICK: Duration = Duration::from_millis(10);
const TICKS_PER_BEAT: u32 = 25;
/// A wait polls without a pause for this long. Its naps then grow with it, to the first limit and after a while the second.
const EAGER: Duration = Duration::from_micros(500);
const NAPS: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(2)];
const WHILE: Duration = Duration::from_millis(250);

/// Within a channel, the pieces from one rank to another arrive in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Work,
    /// An empty piece is a beat. Any other is the number of an order to give up.
    Pulse,
}

/// The transport. Only one thread at a time calls it.
pub trait Link: Send {
    /// This rank, and how many there are.
    fn place(&self) -> (usize, usize);
    /// It may wait until the piece is taken.
    fn send(&mut self, to: usize, channel: Channel, piece: &[u8]);
    /// If a piece has come, from this rank or from any: appends it, and gives its sender.
    fn try_receive(&mut self, from: Option<usize>, channel: Channel, into: &mut Vec<u8>) -> Option<usize>;
}

pub struct Post {
    pub rank: usize,
    pub size: usize,
    /// `None` once it is closed.
    link: Mutex<Option<Box<dyn Link>>>,
    /// The rank that was last sent to or heard from, which is the one to blame if the link is stuck.
    partner: AtomicUsize,
    /// Letters that came while nobody was asking.
    inbox: Mutex<VecDeque<(usize, Letter)>>,
    pub duty: Mutex<Duty>,
    pub attention: Attention,
}

/// The numbers of the order that a worker is on, and of the last that was cancelled.
#[derive(Default)]
pub struct Duty {
    pub current: u64,
    cancelled: u64,
}

/// Bulk data, and after it a head that describes it.
pub struct Letter(Vec<u8>);

impl Letter {
    pub fn new(head: &impl Serialize, bulk: Vec<u8>) -> Letter {
        let start = bulk.len() as u64;
        let mut bytes = postcard::to_extend(head, bulk).expect("every head can be encoded");
        bytes.extend(start.to_le_bytes());
        Letter(bytes)
    }

    pub fn try_open<T: DeserializeOwned>(&self) -> Option<(T, &[u8])> {
        let (rest, start) = self.0.split_last_chunk()?;
        let (bulk, head) = rest.split_at_checked(u64::from_le_bytes(*start) as usize)?;
        Some((postcard::from_bytes(head).ok()?, bulk))
    }

    pub fn open<T: DeserializeOwned>(&self) -> (T, &[u8]) {
        self.try_open().unwrap_or_else(|| fail("a message from another rank is damaged"))
    }
}

impl Post {
    pub fn open(link: Box<dyn Link>, patience: Duration) -> &'static Post {
        let ((rank, size), (partner, inbox, duty, attention)) = (link.place(), Default::default());
        let post: &Post =
            Box::leak(Box::new(Post { rank, size, link: Some(link).into(), partner, inbox, duty, attention }));
        let named = |name: &str| std::thread::Builder::new().name(name.to_owned());
        let pulse = named("pyp-pulse").spawn(move || post.pulse(patience));
        let inbox = (rank == 0).then(|| named("pyp-inbox").spawn(|| post.fill_inbox())).transpose();
        pulse.and(inbox).unwrap_or_else(|error| fail(&format!("rank {rank} cannot start a thread: {error}")));
        post
    }

    pub fn send(&self, to: usize, letter: &Letter) {
        let (whole, rest) = letter.0.as_chunks::<PIECE>();
        whole.iter().map(|piece| &piece[..]).chain([rest]).for_each(|piece| self.send_piece(to, Channel::Work, piece));
    }

    pub fn cancel(&self, rank: usize, order: u64) {
        self.send_piece(rank, Channel::Pulse, &order.to_le_bytes());
    }

    pub fn try_receive(&self) -> Option<(usize, Letter)> {
        let mut inbox = self.inbox.lock();
        inbox.pop_front().or_else(|| self.fetch())
    }

    /// Nobody waits for the answer to a job that was given up, and its sender would be stuck, with no pulse, until it is taken.
    fn fill_inbox(&self) {
        while self.link.lock().is_some() {
            std::thread::sleep(TICK * TICKS_PER_BEAT);
            let mut inbox = self.inbox.lock();
            inbox.extend(std::iter::from_fn(|| self.fetch()));
        }
    }

    /// The inbox must be locked, so that one thread gets all of a letter's pieces.
    fn fetch(&self) -> Option<(usize, Letter)> {
        let mut bytes = Vec::new();
        let mut take = |from| {
            let before = bytes.len();
            let sender = self.link.lock().as_mut()?.try_receive(from, Channel::Work, &mut bytes)?;
            self.partner.store(sender, Relaxed);
            Some((sender, bytes.len() - before))
        };
        let (sender, mut length) = take(None)?;
        while length == PIECE {
            length = wait(|| take(Some(sender))).1;
        }
        Some((sender, Letter(bytes)))
    }

    pub fn receive(&self) -> (usize, Letter) {
        wait(|| self.try_receive())
    }

    /// Waits for the other ranks to do the same.
    pub fn close(&self) {
        let link = self.link.lock().take();
        drop(link);
    }

    fn send_piece(&self, to: usize, channel: Channel, piece: &[u8]) {
        if let Some(link) = self.link.lock().as_mut() {
            self.partner.store(to, Relaxed);
            link.send(to, channel, piece);
        }
    }

    /// Silence is counted in ticks, so that a job which is suspended as a whole can go on afterwards.
    fn pulse(&self, patience: Duration) {
        let (peers, mut heard) = (if self.rank == 0 { 1..self.size } else { 0..1 }, vec![0; self.size]);
        let (limit, mut piece) = (patience.div_duration_f64(TICK) as u32, Vec::new());
        for tick in 0..u32::MAX {
            std::thread::sleep(TICK);
            let link = self.link.try_lock_for(TICK);
            let is_stuck = link.is_none();
            if let Some(mut link) = link {
                let Some(link) = link.as_mut() else { return };
                while let Some(sender) = link.try_receive(None, Channel::Pulse, &mut piece) {
                    heard[sender] = tick;
                    if let Ok(order) = std::mem::take(&mut piece).try_into() {
                        self.duty.lock().cancelled = u64::from_le_bytes(order);
                    }
                }
                peers.clone().filter(|_| tick % TICKS_PER_BEAT == 0).for_each(|to| link.send(to, Channel::Pulse, &[]));
            }
            let duty = self.duty.lock();
            if duty.cancelled == duty.current {
                self.attention.raise();
            }
            if let Some(silent) = peers.clone().find(|&peer| tick - heard[peer] > limit) {
                let silent = if is_stuck { self.partner.load(Relaxed) } else { silent };
                fail(&format!("rank {silent} has not answered for {} s, so the job ends", patience.as_secs()));
            }
        }
    }
}

/// MPI's own waits keep a core busy.
pub fn wait<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match (attempt(), start.elapsed()) {
            (Some(found), _) => return found,
            (None, idle) if idle < EAGER => std::thread::yield_now(),
            (None, idle) => std::thread::sleep((idle / 16).min(NAPS[usize::from(idle > WHILE)])),
        }
    }
}

/// The launcher ends the other ranks when one leaves like this, or else their pulses do.
pub fn fail(message: &str) -> ! {
    eprintln!("pyp: {message}");
    // SAFETY: it only ends the process. Handlers must not run, since other threads may be in MPI or in LLVM.
    unsafe { libc::_exit(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A job of one rank, which writes to itself, with MPI's limit on a piece.
    #[derive(Default)]
    struct Loop(VecDeque<Vec<u8>>);

    impl Link for Loop {
        fn place(&self) -> (usize, usize) {
            (0, 1)
        }

        fn send(&mut self, _: usize, _: Channel, piece: &[u8]) {
            assert!(i32::try_from(piece.len()).is_ok());
            self.0.push_back(piece.to_vec());
        }

        fn try_receive(&mut self, _: Option<usize>, channel: Channel, into: &mut Vec<u8>) -> Option<usize> {
            into.extend(self.0.pop_front_if(|_| channel == Channel::Work)?);
            Some(0)
        }
    }

    #[test]
    fn letters_arrive_whole_wherever_their_pieces_end() {
        let post = Post::open(Box::<Loop>::default(), Duration::from_secs(60));
        // The head and its place take nine bytes.
        let lengths = [0, PIECE - 10, PIECE - 9, PIECE - 8, 2 * PIECE - 9];
        lengths.iter().for_each(|&length| post.send(0, &Letter::new(&7u8, vec![length as u8; length])));
        for length in lengths {
            assert!(post.receive().1.open() == (7u8, &vec![length as u8; length][..]));
        }
        assert!(post.try_receive().is_none());
        post.close();
    }
}
