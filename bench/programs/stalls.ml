let () = Stall_meter.run ()
