let topics = 12
let words_per_topic = 250
let words_per_document = 6_000

let syllables =
  [| "ba"; "de"; "fi"; "go"; "ku"; "la"; "me"; "ni"; "po"; "ru"; "sa"; "te"; "vi"; "wo"; "yu"; "za" |]

(* Not Random, whose sequence changed in OCaml 5. *)
let draw state bound =
  state := ((!state * 25214903917) + 11) land 0xffff_ffff_ffff;
  (!state lsr 17) mod bound

let rec spell text word =
  Buffer.add_string text syllables.(word mod 16);
  if word >= 16 then spell text (word / 16)

let topic document = document mod topics

let document number =
  let state = ref (number + 1) in
  let text = Buffer.create (8 * words_per_document) in
  for _ = 1 to words_per_document do
    let rank = draw state (1 + draw state (1 + draw state words_per_topic)) in
    let is_common = draw state 2 = 0 in
    spell text (if is_common then rank else ((1 + topic number) * words_per_topic) + rank);
    Buffer.add_char text ' '
  done;
  Buffer.contents text
