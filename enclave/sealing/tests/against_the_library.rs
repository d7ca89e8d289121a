//! Every message of a stream is plain AES-128-GCM under the next nonce.

use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use cleave_sealing::{Forged, Key, Progress, Stream};
use fastrand::Rng;

fn ends<'a>(key: &'a Key, name: u32, progress: &'a [Progress; 2]) -> [Stream<'a>; 2] {
    progress.each_ref().map(|progress| Stream {
        key,
        name,
        progress,
    })
}

#[test]
fn short_and_long_messages_are_the_librarys_whether_or_not_they_were_prepared() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..50 {
        let (bytes, name) = (rng.u128(..).to_le_bytes(), rng.u32(..));
        let (key, library) = (Key::new(&bytes), Aes128Gcm::new(&bytes.into()));
        let progress = Default::default();
        let [sender, receiver] = ends(&key, name, &progress);
        for count in 0..40_u64 {
            let nonce = [&name.to_le_bytes()[..], &count.to_le_bytes()].concat();
            let expected = |context: &[u8], text: &[u8]| {
                let (nonce, mut text) = (nonce[..].try_into().unwrap(), text.to_vec());
                let tag = library.encrypt_inout_detached(nonce, context, (&mut text[..]).into());
                [text, tag.unwrap().to_vec()].concat()
            };
            for end in [sender, receiver].into_iter().filter(|_| rng.bool()) {
                end.prepare();
            }
            if rng.bool() {
                let (context, text) = ([rng.u128(..), rng.u128(..)], rng.u128(..));
                let sealed = sender.seal(context, text);
                let flat = |blocks: [u128; 2]| blocks.map(u128::to_le_bytes).concat();
                assert_eq!(flat(sealed), expected(&flat(context), &text.to_le_bytes()));
                assert_eq!(receiver.open(context, sealed), Ok(text));
            } else {
                let text: Vec<_> = (0..rng.usize(..100)).map(|_| rng.u8(..)).collect();
                let mut sealed = text.clone();
                let tag = sender.seal_bytes(&mut sealed);
                assert_eq!([&sealed[..], &tag].concat(), expected(&[], &text));
                assert_eq!(receiver.open_bytes(&mut sealed, tag), Ok(()));
                assert_eq!(sealed, text);
            }
        }
    }
}

#[test]
fn a_change_to_any_bit_of_a_short_message_or_its_context_is_refused() {
    let key = Key::new(&[7; 16]);
    for bit in 0..512 {
        let progress = Default::default();
        let [sender, receiver] = ends(&key, 1, &progress);
        let mut all = [[3, 4], sender.seal([3, 4], 5)];
        all.as_flattened_mut()[bit / 128] ^= 1 << (bit % 128);
        assert_eq!(receiver.open(all[0], all[1]), Err(Forged));
    }
}
