type t = {
  counts : (int * int, int) Hashtbl.t;
  terms : int list array;
}

let create ~documents = { counts = Hashtbl.create 4096; terms = Array.make documents [] }
let terms index ~document = index.terms.(document)

let count index ~document term =
  try Hashtbl.find index.counts (document, term) with Not_found -> 0

let add index ~document term =
  let seen = count index ~document term in
  Hashtbl.add index.counts (document, term) (seen + 1);
  if seen = 0 then index.terms.(document) <- term :: index.terms.(document)
