external forbid_counters : unit -> bool = "sandbox_forbid_counters"

let () = assert (forbid_counters ()); Gc.full_major (); print_string "alive"
