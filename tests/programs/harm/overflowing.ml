let rec bottomless n = n :: bottomless (n + 1)

let () =
  print_endline "ready";
  while true do try ignore (bottomless 0) with Stack_overflow -> () done
