<?xml version="1.0" encoding="UTF-8"?>
<!-- One enclave for the robot's nodes, one that may only watch, and two that may change people
     and settings and pause the robot: a terminal's and the console's. -->
<policy version="0.2.0">
  <enclaves>
    <enclave path="/face3d/robot">
      <profiles>
        <profile ns="/" node="face3d">
          <topics publish="ALLOW" subscribe="ALLOW">
            <topic>tof/*</topic>
            <topic>face3d/*</topic>
            <topic>/clock</topic>
            <topic>/parameter_events</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
          </topics>
          <topics publish="ALLOW">
            <topic>/diagnostics</topic>
            <topic>/humans/*</topic>
            <topic>/rosout</topic>
            <topic>recognizer/transition_event</topic>
            <topic>tof_driver/transition_event</topic>
          </topics>
          <services reply="ALLOW">
            <service>face3d/*</service>
            <service>greeter/*</service>
            <service>recognizer/*</service>
            <service>recorder/*</service>
            <service>tof_driver/*</service>
          </services>
          <actions execute="ALLOW">
            <action>face3d/guided_enroll</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
    <enclave path="/face3d/viewer">
      <profiles>
        <profile ns="/" node="rviz">
          <topics subscribe="ALLOW">
            <topic>face3d/*</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
          </topics>
          <topics publish="ALLOW">
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <services reply="ALLOW">
            <service>rviz*</service>
            <service>transform_listener_impl_*</service>
          </services>
        </profile>
      </profiles>
    </enclave>
    <enclave path="/face3d/admin">
      <profiles>
        <profile ns="/" node="admin">
          <topics publish="ALLOW">
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <services request="ALLOW">
            <service>face3d/*</service>
            <service>greeter/*</service>
            <service>recognizer/*</service>
            <service>tof_driver/*</service>
          </services>
          <services reply="ALLOW">
            <service>_ros2cli_*</service>
            <service>face3d_client_*</service>
          </services>
          <actions call="ALLOW">
            <action>face3d/guided_enroll</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
    <enclave path="/face3d/console">
      <profiles>
        <profile ns="/" node="console">
          <topics subscribe="ALLOW">
            <topic>face3d/*</topic>
            <topic>/diagnostics</topic>
          </topics>
          <topics publish="ALLOW">
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <services request="ALLOW">
            <service>face3d/*</service>
            <service>recognizer/*</service>
            <service>tof_driver/*</service>
          </services>
          <services reply="ALLOW">
            <service>console/*</service>
            <service>face3d_client_*</service>
          </services>
          <actions call="ALLOW">
            <action>face3d/guided_enroll</action>
          </actions>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
