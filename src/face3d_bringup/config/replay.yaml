# What makes a replay harmless. replay.launch.py passes this file to its nodes.
/**/tof_driver:
  ros__parameters:
    clock: true

/**/recognizer:
  ros__parameters:
    use_sim_time: true
    read_only: true
    # These two are shared with the live robot.
    tf: false
    humans: false

/**/greeter:
  ros__parameters:
    use_sim_time: true
    speak: false
