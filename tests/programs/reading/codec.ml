let header name value = String.lowercase_ascii name ^ ": " ^ value

let encode fields =
  let buffer = Buffer.create 256 in
  List.iter (fun (name, value) -> Buffer.add_string buffer (header name value)) fields (* @header *);
  Buffer.contents buffer

let[@inline never] checksum text =
  let sum = ref 0 in
  for i = 0 to String.length text - 1 do
    sum := (!sum * 31) + Char.code text.[i]
  done;
  !sum

module Inner = struct
  let[@inline never] wrap value = Some value
end

let[@inline never] ( |*@ ) left right = (left, right)
