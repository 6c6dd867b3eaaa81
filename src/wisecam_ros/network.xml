<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for a link that loses packets. By default one lost packet holds its topic up for as long as 3 s, and a
     frame is one large datagram, all of which is lost with any of its parts.
     No shared memory, for the reason in loopback.xml. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
      <maxMessageSize>1400</maxMessageSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="wisecam" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>network</transport_id></userTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <data_writer profile_name="wisecam" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>25000000</nanosec></heartbeatPeriod>
    </times>
  </data_writer>
  <!-- Each topic's and service's end would otherwise take room for a hundred messages at once. -->
  <data_reader profile_name="wisecam" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
  </data_reader>
</profiles>
