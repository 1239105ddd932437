type entry = { term : int; weight : float }

let rarities index ~documents ~terms =
  let holders = Array.make terms 0 in
  for document = 0 to documents - 1 do
    List.iter (fun term -> holders.(term) <- holders.(term) + 1) (Index.terms index ~document)
  done;
  Array.map (fun held -> log (float documents /. float held)) holders

let vector index rarities document =
  let entry term = { term; weight = float (Index.count index ~document term) *. rarities.(term) } in
  Array.of_list (List.rev_map entry (Index.terms index ~document))

let weigh dense vector =
  Array.fold_left (fun sum { term; weight } -> sum +. (weight *. dense.(term))) 0. vector

let nearest index ~documents ~terms =
  let vectors = Array.init documents (vector index (rarities index ~documents ~terms)) in
  let square sum { weight; _ } = sum +. (weight *. weight) in
  let lengths = Array.map (fun vector -> sqrt (Array.fold_left square 0. vector)) vectors in
  let dense = Array.make terms 0. in
  let nearest_to document =
    Array.fill dense 0 terms 0.;
    Array.iter (fun { term; weight } -> dense.(term) <- weight) vectors.(document);
    let best = ref document and best_score = ref 0. in
    for other = 0 to documents - 1 do
      let score = weigh dense vectors.(other) /. lengths.(other) in
      if other <> document && score > !best_score then begin
        best := other;
        best_score := score
      end
    done;
    !best
  in
  Array.init documents nearest_to
