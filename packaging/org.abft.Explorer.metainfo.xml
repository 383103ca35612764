<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.abft.Explorer</id>
  <name>ABFT Explorer</name>
  <summary>Flip bits in a neural network, and protect it with checksums</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later AND Apache-2.0</project_license>
  <description>
    <p>
      ABFT Explorer injects faults into a neural network's matrix multiplications and protects them with approximate
      checksums. Set the bit error rate, thresholds and block size for each layer, watch accuracy and overhead follow,
      let the tuner find the cheapest settings, and export them.
    </p>
  </description>
  <launchable type="desktop-id">org.abft.Explorer.desktop</launchable>
  <provides>
    <binary>abft</binary>
    <binary>abft-explorer</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
