type t = (string, int) Hashtbl.t

let create () = Hashtbl.create 4096
let size = Hashtbl.length

let term lexicon word =
  match Hashtbl.find_opt lexicon word with
  | Some term -> term
  | None ->
    let term = size lexicon in
    Hashtbl.add lexicon word term;
    term

let iter_terms lexicon f text =
  let rec from start =
    match String.index_from_opt text start ' ' with
    | None -> ()
    | Some stop ->
      f (term lexicon (String.sub text start (stop - start)));
      from (stop + 1)
  in
  from 0
