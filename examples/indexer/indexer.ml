(* Indexes a library of documents, then finds the closest relative of each. *)

let documents =
  match Array.map int_of_string_opt Sys.argv with
  | [| _ |] -> 200
  | [| _; Some count |] when count > 0 -> count
  | _ ->
    prerr_endline "usage: indexer [DOCUMENTS]";
    exit 2

let () =
  let lexicon = Lexicon.create () and index = Index.create ~documents in
  for document = 0 to documents - 1 do
    Lexicon.iter_terms lexicon (Index.add index ~document) (Corpus.document document)
  done;
  let terms = Lexicon.size lexicon in
  let agreeing = ref 0 in
  Score.nearest index ~documents ~terms
  |> Array.iteri (fun document other ->
         if Corpus.topic document = Corpus.topic other then incr agreeing);
  Printf.printf "Indexed %d documents, %d distinct words. %d have a closest match on their topic.\n"
    documents terms !agreeing
