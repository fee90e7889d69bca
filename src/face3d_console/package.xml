<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>face3d_console</name>
  <version>0.1.0</version>
  <description>face3d's web console, as a node that reaches the recogniser.</description>
  <maintainer email="maintainers@users.noreply.face3d.example">face3d maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>face3d_common</exec_depend>
  <exec_depend>face3d_core</exec_depend>
  <exec_depend>face3d_msgs</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
